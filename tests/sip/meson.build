unit_tests += {'sip': [files('test_sip.c') + protocol_rig + engine_rig, []]}
fuzzers += {'sip': [files('fuzz_sip.c'), []]}
