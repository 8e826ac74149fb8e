core_sources += files('codes.c', 'eve.c', 'fields.c', 'kerberos.c', 'message.c', 'pkinit.c', 'ticket.c')
