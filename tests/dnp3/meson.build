unit_tests += {'dnp3': [files('frames.c', 'test_dnp3.c') + protocol_rig + engine_rig, []]}
fuzzers += {'dnp3': [files('fuzz_dnp3.c'), []]}
