core_sources += files('app.c', 'body.c', 'frame.c', 'log_settings.c', 'protocol.c', 'recognised.c')
subdir('dns')
subdir('http')
subdir('tls')
