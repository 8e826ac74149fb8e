core_sources += files('dnp3.c', 'eve.c', 'keywords.c', 'layouts.c', 'link.c', 'objects.c')
