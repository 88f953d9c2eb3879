entity_sources += files('arrivals.c', 'departures.c', 'directory.c', 'each.c', 'exchange.c', 'post.c', 'shards.c', 'worlds.c')
