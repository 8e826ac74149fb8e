foreach name : ['packet_rules', 'stream_rules', 'transaction_rules', 'prefilter', 'worker', 'event']
  unit_tests += {name: [files('test_' + name + '.c') + engine_rig, []]}
endforeach
unit_tests += {'row_wishes': [files('test_row_wishes.c') + engine_rig, []]}
foreach name : ['actions', 'guard', 'guarantee', 'reload', 'reload_anywhere']
  sources = files('test_' + name + '.c', '../tls/builder.c')
  unit_tests += {name: [sources + engine_rig, []]}
endforeach
unit_tests += {'index': [files('test_index.c'), []]}
fuzzers += {'engine': [files('fuzz_engine.c'), []]}
unit_tests += {'reject': [files('test_reject.c', '../decode/rig.c') + engine_rig, []]}
unit_tests += {'routes': [files('test_routes.c') + engine_rig, []]}
foreach name : ['retries', 'parser_memory', 'groups', 'after_loss']
  unit_tests += {name: [files('test_' + name + '.c') + engine_rig, []]}
endforeach
