core_sources += files(
  'bind_dataset.c',
  'bind_notice.c',
  'bind_table.c',
  'bind_window.c',
  'objects.c',
  'packing.c',
  'state.c',
  'store.c',
  'suppression.c',
  'table.c',
  'window.c',
)
