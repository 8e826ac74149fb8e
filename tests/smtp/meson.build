foreach name : ['smtp', 'mime']
  unit_tests += {name: [files('test_' + name + '.c', 'talk.c') + protocol_rig, []]}
endforeach
unit_tests += {'smtp_rules': [files('test_smtp_rules.c') + engine_rig, []]}
fuzzers += {'smtp': [files('fuzz_smtp.c'), []]}
