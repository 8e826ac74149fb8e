core_sources += files('codes.c', 'dns.c', 'eve.c', 'fields.c', 'log_settings.c', 'message.c', 'probe.c')
