flow_rig = files('talk.c') + engine_rig
unit_tests += {
  'flow_table': [files('test_flow_table.c'), []],
  'host_table': [files('test_host_table.c'), []],
  'stream': [files('test_stream.c'), []],
  'tags': [files('test_tags.c'), []],
  'tcp': [files('test_tcp.c') + flow_rig, []],
  'tcp_events': [files('test_tcp_events.c') + flow_rig, []],
  'flow_limits': [files('test_flow_limits.c') + flow_rig, []],
}
fuzzers += {'conversation': [files('fuzz_conversation.c'), []]}
