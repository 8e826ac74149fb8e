program_sources += files(
  'af_packet.c',
  'group.c',
  'link.c',
  'ring.c',
  'spool.c',
  'steering.c',
  'transmit.c',
)
back_ends += 'af_packet'
