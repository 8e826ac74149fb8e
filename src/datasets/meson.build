core_deps += dependency('jansson', version: '>= 2.14')
core_sources += files(
  'dataset.c',
  'datasets.c',
  'intel.c',
  'intel_file.c',
  'json_entries.c',
  'load.c',
  'reputation.c',
  'source.c',
  'table.c',
  'value.c',
)
