unit_tests += {'known_certificates': [files('test_known_certificates.c'), []]}
unit_tests += {'following': [files('test_following.c') + engine_rig, []]}
foreach name : ['rows', 'follower']
  fuzzers += {name: [files('fuzz_' + name + '.c', 'row_reader.c') + engine_rig, []]}
endforeach
