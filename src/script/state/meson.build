core_sources += files(
  'state.c',
  'store.c',
  'suppression.c',
  'table.c',
  'window.c',
)
