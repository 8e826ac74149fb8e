test(
  'e2e',
  python,
  args: ['-B', files('run.py'), '--tap', '--program', nidsd],
  protocol: 'tap',
  timeout: 900,
)
