unit_tests += {'known_certificates': [files('test_known_certificates.c'), []]}
fuzzers += {'web_rows': [files('fuzz_web_rows.c') + engine_rig, []]}
