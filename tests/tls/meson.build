tls_builder = files('builder.c')
unit_tests += {
  'tls': [files('test_tls.c') + tls_builder + protocol_rig, []],
  'certificate': [files('test_certificate.c') + tls_builder, []],
  'tls_keywords': [files('test_keywords.c') + tls_builder + protocol_rig, []],
}
fuzzers += {
  'tls': [files('fuzz_tls.c'), []],
  'certificate': [files('fuzz_certificate.c'), []],
}
