unit_tests += {'lua_patterns': [files('test_lua_patterns.c'), []]}
unit_tests += {'lua_heap': [files('test_lua_heap.c'), []]}
unit_tests += {'script_clock': [files('test_script_clock.c') + memory_files, []]}
fuzzers += {'lua_patterns': [files('fuzz_lua_patterns.c'), []]}
