unit_tests += {'known_certificates': [files('test_known_certificates.c'), []]}
unit_tests += {'dhcp_exchanges': [files('test_dhcp_exchanges.c'), []]}
unit_tests += {'following': [files('test_following.c') + engine_rig, []]}
fuzzers += {
  'follower': [files('fuzz_follower.c', 'row_reader.c'), []],
  'rows': [files('fuzz_rows.c'), []],
}
