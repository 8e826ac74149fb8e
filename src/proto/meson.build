core_sources += files('body.c', 'frame.c', 'protocol.c', 'recognised.c')
subdir('dns')
subdir('http')
subdir('tls')
