core_sources += files(
  'app.c',
  'body.c',
  'file.c',
  'file_type.c',
  'frame.c',
  'log_settings.c',
  'protocol.c',
  'recognised.c',
)
subdir('dcerpc')
subdir('dns')
subdir('ftp')
subdir('http')
subdir('kerberos')
subdir('smtp')
subdir('ssh')
subdir('tls')
