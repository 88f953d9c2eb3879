subdir('base')

entity_sources = []
