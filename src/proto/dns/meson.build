core_sources += files('codes.c', 'dns.c', 'eve.c', 'fields.c', 'message.c', 'probe.c')
