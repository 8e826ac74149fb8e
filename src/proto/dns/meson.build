core_sources += files('dns.c')
