core_sources += files('eve.c', 'keywords.c', 'message.c', 'modbus.c', 'probe.c')
