core_sources += files(
  'eve.c',
  'fields.c',
  'google.c',
  'packet.c',
  'protection.c',
  'quic.c',
  'reassembly.c',
)
