core_sources += files('bindings.c', 'keywords.c', 'pdu.c')
