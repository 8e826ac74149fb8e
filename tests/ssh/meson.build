unit_tests += {'ssh': [files('test_ssh.c') + protocol_rig + engine_rig, []]}
fuzzers += {'ssh': [files('fuzz_ssh.c'), []]}
