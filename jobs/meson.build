jobs_sources = files(
  'after_fork.c', 'deque.c', 'help.c', 'host.c', 'job.c', 'job_store.c', 'pool.c', 'sleep.c', 'task.c',
)
