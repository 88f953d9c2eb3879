# CivetWeb comes with no pkg-config file.
civetweb_dep = cc.find_library('civetweb', has_headers: 'civetweb.h', required: get_option('explorer'))
explorer_option = get_option('explorer').require('json' in addon_deps, error_message: 'it needs the JSON addon')
if not civetweb_dep.found() or not explorer_option.allowed() or host_machine.system() == 'windows'
  subdir_done()
endif

addon = {
  'description': 'A live explorer for a Covey world, in a browser',
  'sources': files(
    'cells.c',
    'contents.c',
    'edits.c',
    'explorer.c',
    'guards.c',
    'listing.c',
    'request.c',
    'rewind.c',
    'search.c',
    'server.c',
    'views.c',
    'watches.c',
  ),
  'dependencies': [addon_deps['json'], civetweb_dep],
}
