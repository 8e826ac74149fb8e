core_sources += files('eve.c', 'fields.c', 'ssh.c')
