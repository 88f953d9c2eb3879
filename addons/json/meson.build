jansson_dep = dependency('jansson', version: '>=2.14', required: get_option('json'))
if not jansson_dep.found()
  subdir_done()
endif

addon = {
  'description': 'Scenes and values of Covey as JSON',
  'sources': files(
    'catalog.c', 'errors.c', 'fields.c', 'files.c', 'load.c', 'load_outline.c', 'load_values.c', 'outline.c',
    'save.c', 'save_outline.c', 'save_values.c', 'schema.c', 'shape.c', 'text.c', 'values.c',
  ),
  'dependencies': jansson_dep,
  'programs': {'covey-dump': files('dump/main.c')},
}
