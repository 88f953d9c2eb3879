jobs_sources = []
