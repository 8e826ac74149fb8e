fuzzers += {'http': [files('fuzz_http.c') + protocol_rig, []]}
