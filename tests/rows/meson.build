unit_tests += {'known_certificates': [files('test_known_certificates.c'), []]}
fuzzers += {'rows': [files('fuzz_rows.c') + engine_rig, []]}
