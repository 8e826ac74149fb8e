core_sources += files('tls.c')
