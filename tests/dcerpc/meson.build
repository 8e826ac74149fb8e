unit_tests += {
  'dcerpc': [files('builder.c', 'test_dcerpc.c') + protocol_rig, []],
  'dcerpc_rules': [files('builder.c', 'test_dcerpc_rules.c') + engine_rig, []],
}
fuzzers += {'dcerpc': [files('fuzz_dcerpc.c'), []]}
