core_sources += files(
  'codecs.c',
  'condition.c',
  'dns.c',
  'handshakes.c',
  'http.c',
  'modules.c',
  'rule.c',
  'survey.c',
  'traffic.c',
  'variables.c',
)
