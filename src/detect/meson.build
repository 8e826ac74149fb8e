core_sources += files(
  'address_index.c',
  'alerts.c',
  'classifier.c',
  'detector.c',
  'frames.c',
  'index.c',
  'literal.c',
  'packet.c',
  'payload.c',
  'plan.c',
  'profile.c',
  'transactions.c',
)
