decode_rig = files('rig.c')
unit_tests += {
  'checksum': [files('test_checksum.c') + decode_rig, []],
  'decode': [files('test_decode.c') + decode_rig, []],
  'decode_events': [files('test_decode_events.c') + decode_rig, []],
  'decode_tunnels': [files('test_decode_tunnels.c') + decode_rig, []],
  'defrag': [files('test_defrag.c') + decode_rig, []],
}
fuzzers += {
  'decode': [files('fuzz_decode.c'), []],
  'defrag': [files('fuzz_defrag.c'), []],
}
