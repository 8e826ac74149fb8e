core_sources += files(
  'certificate.c',
  'certificate_text.c',
  'eve.c',
  'fields.c',
  'fingerprint.c',
  'handshake.c',
  'hello.c',
  'record.c',
  'sslv2.c',
  'tls.c',
)
