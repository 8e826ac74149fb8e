core_sources += files(
  'bindings.c',
  'library.c',
  'sandbox.c',
)
