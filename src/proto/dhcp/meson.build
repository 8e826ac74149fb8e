core_sources += files('dhcp.c', 'eve.c')
