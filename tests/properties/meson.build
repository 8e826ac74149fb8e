# Seeded properties. NIDSD_SEED and NIDSD_ROUNDS choose other rounds, or more.
generated_traffic = files(
  '../dcerpc/builder.c',
  '../smb/wire.c',
  '../tls/builder.c',
  'traffic/conversation.c',
  'traffic/delivery.c',
  'traffic/link.c',
  'traffic/needles.c',
  'traffic/packets.c',
  'traffic/talk_files.c',
  'traffic/talk_http.c',
  'traffic/talk_http2.c',
  'traffic/text.c',
) + protocol_rig + engine_rig
foreach name : ['evasion', 'ledger']
  unit_tests += {name: [files('test_' + name + '.c') + generated_traffic, [brotli_encoder]]}
endforeach
subdir('plain')
