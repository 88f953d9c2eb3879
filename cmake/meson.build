# Meson's cmake module would need CMake on the machine that installs.
foreach name : ['covey-config.cmake', 'covey-config-version.cmake']
  configure_file(
    input: name + '.in',
    output: name,
    configuration: {
      'version': meson.project_version(),
      'major': meson.project_version().split('.')[0],
      'pointer_size': cc.sizeof('void *'),
      'libdir': get_option('prefix') / get_option('libdir'),
      'includedir': get_option('prefix') / get_option('includedir'),
    },
    install_dir: get_option('libdir') / 'cmake/covey',
  )
endforeach
install_data('covey-addons.cmake', install_dir: get_option('libdir') / 'cmake/covey')
