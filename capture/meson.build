capture_sources = files(
  'file/decompress.c',
  'file/file.c',
  'file/folder.c',
  'file/format.c',
  'file/input.c',
  'file/pcapng.c',
)
capture_deps = [zlib, dependency('libzstd')]
program_sources += capture_sources
program_deps += capture_deps
