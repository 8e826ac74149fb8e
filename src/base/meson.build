core_sources += files(
  'address.c',
  'arena.c',
  'base64.c',
  'counters.c',
  'error.c',
  'json.c',
  'pool.c',
  'ranges.c',
  'settings.c',
  'text.c',
  'vector.c',
)
