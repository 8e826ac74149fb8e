fuzz_dep = declare_dependency(
  link_with: static_library(
    'fuzzing',
    ['outputs.c', 'profiles.c', 'protocol.c', 'records.c', 'sensor.c', 'stock_rules.c'],
    engine_rig + protocol_rig,
    dependencies: program_dep,
  ),
  dependencies: program_dep,
  link_args: '-fsanitize=fuzzer',
)
