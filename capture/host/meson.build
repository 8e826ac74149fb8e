program_sources += files('advice.c', 'cpu_list.c', 'ethtool.c', 'findings.c', 'interface.c')
