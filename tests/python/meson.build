# An interpreter that was not built with a sanitizer cannot load a library that was.
if get_option('b_sanitize') != 'none' or get_option('default_library') == 'static' or meson.is_cross_build()
  subdir_done()
endif

shared = get_option('default_library') == 'both' ? covey_library.get_shared_lib() : covey_library
explorer_package = 'explorer' in addon_deps ? ['explorer'] : []

foreach name, arguments : {
  'python': ['-m', 'pytest', '-p', 'no:cacheprovider', meson.current_source_dir()],
  'docs-python': [manual_runner, 'python'],
  'example_python': [files('../examples/check.py', '../../examples/python/cooling.py'), shared, explorer_package],
}
  test(name, find_program('run'),
    args: arguments,
    env: {'COVEY_LIBRARY': shared.full_path()},
    depends: shared,
    timeout: 300,
  )
endforeach
