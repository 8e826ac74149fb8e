unit_tests += {'script_state': [files('test_state.c'), []]}
