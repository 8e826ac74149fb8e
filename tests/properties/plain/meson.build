twins = files('plain_plan.c', 'twins.c') + engine_rig
random_world = files('../../tls/builder.c', 'random_rules.c', 'random_traffic.c', 'world.c')
unit_tests += {'plain': [files('test_plain.c') + twins + random_world, []]}
executable(
  'compare_plain',
  files('compare_plain.c') + twins,
  dependencies: [core_dep, libpcap],
  build_by_default: false,
)
