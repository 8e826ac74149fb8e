unit_tests += {'modbus': [files('test_modbus.c') + protocol_rig + engine_rig, []]}
fuzzers += {'modbus': [files('fuzz_modbus.c'), []]}
