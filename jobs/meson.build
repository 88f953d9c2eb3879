jobs_sources = files('deque.c', 'help.c', 'host.c', 'job.c', 'job_store.c', 'pool.c', 'sleep.c', 'task.c')
