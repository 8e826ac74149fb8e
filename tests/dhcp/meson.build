unit_tests += {'dhcp': [files('test_dhcp.c') + protocol_rig + engine_rig, []]}
fuzzers += {'dhcp': [files('fuzz_dhcp.c'), []]}
