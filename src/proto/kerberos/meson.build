core_sources += files('ticket.c')
