core_sources += files(
  'copies.c',
  'expectations.c',
  'host_table.c',
  'os_policy.c',
  'stream.c',
  'stream_events.c',
  'table.c',
  'tags.c',
  'tcp.c',
  'tcp_checksum.c',
  'tcp_guard.c',
  'tcp_handshake.c',
  'tcp_payload.c',
  'variables.c',
)
subdir('defrag')
