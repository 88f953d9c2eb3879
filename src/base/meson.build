base_sources = []
