project(
  'nidsd',
  'c',
  version: '0.1.0',
  license: 'Apache-2.0',
  meson_version: '>= 1.0',
  default_options: ['c_std=gnu11', 'warning_level=2', 'optimization=3', 'debug=true', 'b_pie=true'],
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
    '-fno-plt',
    # It loads a slice whole just after storing its halves, and such a load waits for the stores.
    '-fno-tree-slp-vectorize',
  ),
  language: 'c',
)
if get_option('hardening')
  add_project_arguments(
    cc.get_supported_arguments(
      '-fstack-protector-strong',
      '-fstack-clash-protection',
      host_machine.cpu_family() == 'aarch64' ? '-mbranch-protection=standard' : '-fcf-protection',
    ),
    language: 'c',
  )
  add_project_link_arguments('-Wl,-z,relro,-z,now,-z,noexecstack', language: 'c')
  # Fortified calls need the optimiser, and would hide from the sanitizers. A packager's level stands.
  can_fortify = get_option('optimization') != '0' and get_option('b_sanitize') == 'none'
  if can_fortify and cc.get_define('_FORTIFY_SOURCE', args: '-O2') == ''
    add_project_arguments('-D_FORTIFY_SOURCE=2', language: 'c')
  endif
endif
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
  dependency('luajit', include_type: 'system'),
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
subdir('src/rows')
subdir('matchers')
subdir('src/datasets')
subdir('src/ruleset')
subdir('src/detect')
subdir('src/engine')
subdir('capture')
subdir('src/output')
subdir('src/script')
subdir('src/script/condition')
subdir('src/script/state')

# The program and the tests link this archive, in which internal functions are still visible.
core = static_library(
  'core',
  core_sources,
  include_directories: includes,
  dependencies: core_deps,
  gnu_symbol_visibility: 'hidden',
  pic: true,
)
core_dep = declare_dependency(link_with: core, include_directories: includes, dependencies: core_deps)

exports = meson.current_source_dir() / 'src/engine/libnidsd.map'
shared = shared_library(
  'nidsd',
  link_whole: core,
  dependencies: core_deps,
  link_args: '-Wl,--version-script=' + exports,
  link_depends: exports,
  version: meson.project_version(),
  soversion: 0,
  install: true,
)

# The public archive holds one object, so that all but the API can be local to it.
machine_code = []
if get_option('b_lto')
  machine_code = cc.get_id() == 'gcc' ? '-flinker-output=nolto-rel' : '-flto'
endif
prelinked = custom_target(
  input: core,
  output: 'prelinked.o',
  command: [
    cc.cmd_array(),
    machine_code,
    ['-r', '-nostdlib', '-o', '@OUTPUT@', '-Wl,--whole-archive', '@INPUT@'],
  ],
)
localised = custom_target(
  input: prelinked,
  output: 'libnidsd.o',
  command: [find_program('objcopy'), '--localize-hidden', '@INPUT@', '@OUTPUT@'],
)
static = custom_target(
  input: localised,
  output: 'libnidsd.a',
  command: ['sh', '-c', 'rm -f "$1" && "$0" rcsD "$@"', find_program('ar'), '@OUTPUT@', '@INPUT@'],
  install: true,
  install_dir: get_option('libdir'),
)

install_headers('include/nidsd/nidsd.h', subdir: 'nidsd')
import('pkgconfig').generate(
  name: 'nidsd',
  description: 'Inspects packets against Suricata and Snort rules',
  libraries: ['-L${libdir}', '-lnidsd'],
  libraries_private: core_deps,
)

python = find_program('python3')
subdir('rules')
subdir('src/daemon')
seeds_dep = []
if get_option('fuzz')
  subdir('tests/fuzz/seeds')
endif
nidsd = executable('nidsd', 'src/daemon/main.c', dependencies: [program_dep, seeds_dep], install: true)
executable('dataset_speed', 'tools/dataset_speed.c', dependencies: core_dep, build_by_default: false)
foreach name : ['find_words', 'inspect_capture']
  executable(
    name,
    'tools/examples' / name + '.c',
    include_directories: 'include',
    link_with: shared,
    dependencies: libpcap,
    build_by_default: false,
  )
endforeach

subdir('packaging')
subdir('tests')
