core_sources += files('os_policy.c')
subdir('defrag')
