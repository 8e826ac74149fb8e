core_sources += files('hyperscan.c', 'matcher.c')
