core_sources += files('commands.c', 'control.c', 'data.c', 'endpoints.c', 'fields.c', 'ftp.c')
