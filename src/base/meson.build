base_sources = files(
  'fork.c', 'memory.c', 'os.c', 'os_cpus.c', 'os_file_posix.c', 'os_file_windows.c', 'os_memory.c', 'os_thread.c',
  'os_thread_windows.c', 'report.c',
)
