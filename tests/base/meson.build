foreach name : ['text', 'ranges', 'memory', 'encodings', 'search', 'settings']
  unit_tests += {'base_' + name: [files('test_' + name + '.c'), []]}
endforeach
