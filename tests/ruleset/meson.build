rule_cases = files('cases.c') + engine_rig
foreach name : ['payload_keywords', 'buffer_keywords', 'packet_keywords', 'state_keywords', 'loading', 'dialects', 'asn1', 'mail']
  unit_tests += {name: [files('test_' + name + '.c') + rule_cases, []]}
endforeach
foreach name : ['rule_text', 'rules']
  fuzzers += {name: [files('fuzz_' + name + '.c', 'every_kind.c') + memory_files, []]}
endforeach
