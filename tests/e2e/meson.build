test(
  'e2e',
  python,
  args: ['-B', files('run.py'), '-j2', '--tap', '--program', nidsd],
  env: program_environment,
  protocol: 'tap',
  timeout: 900,
)
