core_sources += files('eve.c', 'fields.c', 'probe.c', 'sdp.c', 'sip.c', 'syntax.c')
