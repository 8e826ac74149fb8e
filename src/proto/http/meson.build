core_sources += files('http.c')
