core_sources += files(
  'host_table.c',
  'os_policy.c',
  'stream.c',
  'stream_events.c',
  'table.c',
  'tcp.c',
  'tcp_handshake.c',
  'variables.c',
)
subdir('defrag')
