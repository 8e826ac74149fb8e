test(
  'trials',
  python,
  args: ['-B', files('../e2e/run.py'), '--suite', 'trials', '-j2', '--tap', '--program', nidsd],
  env: program_environment,
  protocol: 'tap',
  timeout: 900,
)
