core_sources += files(
  'bindings.c',
  'call.c',
  'datagram.c',
  'dcerpc.c',
  'eve.c',
  'keywords.c',
  'pdu.c',
  'stream.c',
)
