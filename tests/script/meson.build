unit_tests += {'lua_patterns': [files('test_lua_patterns.c'), []]}
fuzzers += {'lua_patterns': [files('fuzz_lua_patterns.c'), []]}
