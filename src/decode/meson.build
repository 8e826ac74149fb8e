core_sources += files(
  'checksum.c',
  'decode.c',
  'dispatch.c',
  'events.c',
  'icmp.c',
  'ipv4.c',
  'ipv6.c',
  'link.c',
  'ppp.c',
  'transport.c',
  'tunnel.c',
)
