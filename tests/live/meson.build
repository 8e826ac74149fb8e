# Much of a test's time is spent waiting for the kernel, so several run at once.
test(
  'live',
  python,
  args: ['-B', files('../e2e/run.py'), '--suite', 'live', '-j4', '--tap', '--program', nidsd],
  is_parallel: false,
  env: program_environment,
  priority: 1, # first, so that all the others can share the cores
  protocol: 'tap',
  timeout: 1800,
)
