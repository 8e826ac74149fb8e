core_sources += files(
  'codes.c',
  'content.c',
  'doh.c',
  'eve.c',
  'fields.c',
  'headers.c',
  'hpack.c',
  'http2.c',
  'parser.c',
  'probe.c',
  'streams.c',
  'upgrade.c',
)
