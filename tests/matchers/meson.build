unit_tests += {'matchers': [files('test_matchers.c'), []]}
