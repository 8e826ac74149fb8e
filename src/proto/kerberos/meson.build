core_sources += files('codes.c', 'eve.c', 'fields.c', 'kerberos.c', 'message.c', 'ticket.c')
