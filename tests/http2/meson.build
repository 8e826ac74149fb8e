http2_support = files('frames.c') + protocol_rig

unit_tests += {
  'http2_parser': [files('test_parser.c') + http2_support, [brotli_encoder]],
  'http2_limits': [files('test_limits.c') + http2_support, []],
  'http2_rules': [files('test_rules.c', 'frames.c') + engine_rig, []],
}
fuzzers += {'http2': [files('fuzz_http2.c'), []]}
