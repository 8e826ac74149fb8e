test(
  'trials',
  python,
  args: ['-B', files('../e2e/run.py'), '--suite', 'trials', '-j2', '--tap', '--program', nidsd],
  protocol: 'tap',
  timeout: 900,
)
