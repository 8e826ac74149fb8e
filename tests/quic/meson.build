quic_builder = files('builder.c')
unit_tests += {'quic': [files('test_quic.c') + quic_builder + protocol_rig + engine_rig, []]}
fuzzers += {'quic': [files('fuzz_quic.c') + quic_builder, []]}
