unit_tests += {'dns': [files('test_dns.c') + protocol_rig, []]}
fuzzers += {'dns': [files('fuzz_dns.c'), []]}
