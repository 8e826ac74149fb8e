unit_tests += {
  'ftp': [files('test_ftp.c') + protocol_rig, []],
  'ftp_rules': [files('test_ftp_rules.c') + engine_rig, []],
}
fuzzers += {
  'ftp': [files('fuzz_ftp.c'), []],
  'ftp_data': [files('fuzz_ftp_data.c'), []],
}
