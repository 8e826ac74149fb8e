core_sources += files(
  'apps.c',
  'counters.c',
  'flows.c',
  'report.c',
  'ruleset.c',
  'worker.c',
)
