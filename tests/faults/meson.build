# Programs whose allocations can fail, for tests/e2e/test_allocation_faults.py. The second is nidsd
# itself, and its wall clock can also be stepped.
if get_option('b_sanitize').contains('thread')
  subdir_done() # ThreadSanitizer needs the real allocator before it is ready for any other
endif
fault_deps = [cc.find_library('dl', required: false)]
executable(
  'sweep_library',
  files('allocator.c', 'library_scenario.c', 'sweep_library.c'),
  dependencies: [core_dep, fault_deps],
)
executable(
  'nidsd_with_faults',
  files('allocator.c', 'chosen_fault.c', 'wall_clock.c'),
  objects: nidsd.extract_all_objects(recursive: false),
  dependencies: [program_dep, fault_deps],
)
