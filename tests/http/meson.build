http_support = files('conversation.c') + protocol_rig
brotli_encoder = dependency('libbrotlienc', required: get_option('tests'))

unit_tests += {
  'http_bodies': [files('test_bodies.c') + http_support, [brotli_encoder]],
  'http_buffers': [files('test_buffers.c') + http_support, []],
  'http_cutting': [files('test_cutting.c') + http_support, []],
  'http_log': [files('test_log.c') + http_support, []],
  'http_messages': [files('test_messages.c') + http_support, []],
}
fuzzers += {'http': [files('fuzz_http.c'), []]}
