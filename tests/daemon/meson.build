unit_tests += {
  'ring': [files('test_ring.c'), [program_dep]],
  'yaml': [files('test_yaml.c'), [program_dep]],
}
fuzzers += {'yaml': [files('fuzz_yaml.c'), [program_dep]]}
