# Each folder adds {name: [sources, dependencies]} to unit_tests and to fuzzers.
unit_tests = {}
fuzzers = {}
cmocka = dependency('cmocka', required: get_option('tests'))
protocol_rig = files('support/protocol_rig.c')
engine_rig = files('support/engine_rig.c', 'support/headers.c')

subdir('base')
subdir('capture')
subdir('decode')
subdir('flow')
subdir('proto')
subdir('http')
subdir('http2')
subdir('dcerpc')
subdir('dhcp')
subdir('dnp3')
subdir('dns')
subdir('modbus')
subdir('sip')
subdir('ftp')
subdir('quic')
subdir('kerberos')
subdir('ssh')
subdir('tls')
subdir('smb')
subdir('smtp')
subdir('matchers')
subdir('datasets')
subdir('state')
subdir('script')
subdir('ruleset')
subdir('engine')
subdir('properties')
subdir('rows')
subdir('output')
subdir('daemon')
subdir('faults')

# Meson has glibc fill every allocation, which more than doubles the time of a short run of nidsd.
# For the program, only the sanitised build looks for reads of unset memory in that way.
program_environment = {'MALLOC_PERTURB_': '0', 'ASAN_OPTIONS': 'max_malloc_fill_size=262144'}
subdir('e2e')
subdir('live')
subdir('trials')

if cmocka.found()
  foreach name, parts : unit_tests
    test(name, executable('test_' + name, parts[0], dependencies: [core_dep, cmocka, parts[1], seeds_dep]))
  endforeach
endif

if get_option('fuzz')
  subdir('fuzz')
  foreach name, parts : fuzzers
    executable('fuzz_' + name, parts[0], dependencies: [fuzz_dep, parts[1]])
  endforeach
endif
