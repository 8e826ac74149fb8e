project(
  'nidsd',
  'c',
  version: '0.1.0',
  license: 'Apache-2.0',
  meson_version: '>= 1.0',
  default_options: ['c_std=gnu11', 'warning_level=2', 'optimization=3', 'debug=true'],
)

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE',
  '-DNIDSD_VERSION="@0@"'.format(meson.project_version()),
  cc.get_supported_arguments(
    '-Wshadow',
    '-Wvla',
    '-Wformat=2',
    '-Wstrict-prototypes',
    '-Wmissing-prototypes',
    '-Wno-unused-parameter',
    '-Wno-missing-field-initializers',
    '-fno-semantic-interposition',
  ),
  language: 'c',
)
if get_option('fuzz')
  add_project_arguments('-fsanitize=fuzzer-no-link', language: 'c')
  add_project_link_arguments('-fsanitize=fuzzer-no-link', language: 'c')
endif

includes = include_directories('include', 'src', '.')
threads = dependency('threads')
zlib = dependency('zlib')
core_deps = [
  cc.find_library('m'),
  dependency('libbrotlidec'),
  dependency('libcrypto'),
  dependency('libhs'),
  dependency('libmagic'),
  dependency('libnghttp2'),
  dependency('libpcre2-8'),
  threads,
  zlib,
]

# Each folder adds its files to core_sources (libnidsd) or to program_sources (nidsd).
core_sources = []
program_sources = []
program_deps = []
subdir('src/base')
subdir('src/decode')
subdir('src/flow')
subdir('src/proto')
subdir('matchers')
subdir('src/datasets')
subdir('src/ruleset')
subdir('src/detect')
subdir('src/engine')
subdir('capture')
subdir('src/output')
subdir('src/script')

core = static_library(
  'nidsd',
  core_sources,
  include_directories: includes,
  dependencies: core_deps,
  gnu_symbol_visibility: 'hidden',
  pic: true,
)
core_dep = declare_dependency(link_with: core, include_directories: includes, dependencies: core_deps)

python = find_program('python3')
subdir('rules')
subdir('src/daemon')
nidsd = executable('nidsd', 'src/daemon/main.c', dependencies: program_dep, install: true)
executable('dataset_speed', 'tools/dataset_speed.c', dependencies: core_dep, build_by_default: false)

subdir('tests')
