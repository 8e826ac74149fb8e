memory_files = files('memory_files.c')
unit_tests += {
  'dataset_table': [files('test_table.c'), []],
  'dataset_lists': [files('test_lists.c') + memory_files, []],
  'dataset_intel': [files('test_intel.c') + memory_files, []],
  'dataset_saver': [files('test_saver.c') + engine_rig, [program_dep]],
}
fuzzers += {
  'lists': [files('fuzz_lists.c') + memory_files, []],
}
