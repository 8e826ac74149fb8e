unit_tests += {
  'bench_data': [files('test_bench_data.c'), [program_dep]],
  'bench_report': [files('test_bench_report.c'), [program_dep]],
  'intake': [files('test_intake.c'), [program_dep]],
  'report': [files('test_report.c'), [program_dep]],
  'monitor': [files('test_monitor.c'), [program_dep]],
  'sandbox': [files('test_sandbox.c'), [program_dep]],
  'shard': [files('test_shard.c'), [program_dep]],
  'threading': [files('test_threading.c'), [program_dep]],
  'top': [files('test_top.c'), [program_dep]],
  'turns': [files('test_turns.c'), [program_dep]],
  'yaml': [files('test_yaml.c'), [program_dep]],
}
fuzzers += {
  'report': [files('fuzz_report.c'), []],
  'requests': [files('fuzz_requests.c'), []],
  'saved_files': [files('fuzz_saved_files.c'), []],
  'snort_settings': [files('fuzz_snort_settings.c'), []],
  'yaml': [files('fuzz_yaml.c'), []],
}
