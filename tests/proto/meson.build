unit_tests += {'recognition': [files('test_recognition.c') + flow_rig, []]}
