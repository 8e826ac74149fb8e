smb_wire = files('wire.c') + protocol_rig
unit_tests += {
  'smb1': [files('test_smb1.c') + smb_wire, []],
  'smb2': [files('test_smb2.c') + smb_wire, []],
  'smb_pipes': [files('test_pipes.c') + smb_wire, []],
  'smb_rules': [files('test_rules.c') + smb_wire + engine_rig, []],
}
fuzzers += {'smb': [files('fuzz_smb.c'), []]}
