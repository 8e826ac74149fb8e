test(
  'e2e',
  python,
  args: ['-B', files('run.py'), '-j2', '--tap', '--program', nidsd],
  protocol: 'tap',
  timeout: 900,
)
