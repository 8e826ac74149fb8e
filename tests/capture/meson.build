unit_tests += {'capture_file': [files('test_capture_file.c', 'sample.c') + capture_sources, capture_deps]}
fuzzers += {'capture_file': [files('fuzz_capture_file.c') + capture_sources, capture_deps]}
