core_sources += files('defrag.c', 'pieces.c')
