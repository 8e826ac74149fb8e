unit_tests += {'kerberos': [files('test_kerberos.c') + protocol_rig + engine_rig, []]}
fuzzers += {'kerberos': [files('fuzz_kerberos.c'), []]}
