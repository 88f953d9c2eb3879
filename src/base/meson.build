base_sources = files('memory.c', 'os.c', 'os_cpus.c', 'os_memory.c', 'report.c')
