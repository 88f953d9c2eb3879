# Optional libraries on the public API alone. Each folder sets `addon`, unless a package that it needs is missing:
# its description, sources and dependencies, and optionally c_args and the sources of programs by their names.
# Its public header is include/covey/NAME.h, and cmake/covey-addons.cmake finds its packages for CMake.
addon_deps = {}
addon_objects = {} # for programs and tests that reach what the library hides
addon_programs = {}

foreach name : ['json', 'explorer', 'mpi']
  addon = {}
  subdir(name)
  if addon == {}
    continue
  endif
  addon_includes = include_directories(name / 'include')
  addon_library = library('covey-' + name, addon['sources'],
    include_directories: addon_includes,
    dependencies: [covey_dep, addon['dependencies']],
    c_args: [library_args, addon.get('c_args', [])],
    gnu_symbol_visibility: 'hidden',
    override_options: ['c_std=gnu11'],
    version: meson.project_version(),
    install: not get_option('wheel'),
    install_rpath: '$ORIGIN', # a program's own path does not serve the libraries that an addon needs
  )
  addon_deps += {
    name: declare_dependency(
      link_with: addon_library,
      include_directories: addon_includes,
      dependencies: [covey_dep, addon['dependencies']],
    ),
  }
  if get_option('wheel')
    continue
  endif
  meson.override_dependency('covey-' + name, addon_deps[name])
  install_headers(name / 'include/covey' / name + '.h', subdir: 'covey')
  import('pkgconfig').generate(addon_library,
    description: addon['description'],
    requires: covey_library,
    libraries: addon['dependencies'],
  )
  addon_objects += {
    name: declare_dependency(
      link_with: static_library('covey-' + name + '-internal',
        objects: addon_library.extract_all_objects(recursive: false),
        build_by_default: false,
      ),
      include_directories: addon_includes,
      dependencies: addon['dependencies'],
    ),
  }
  foreach program, sources : addon.get('programs', {})
    addon_programs += {
      program: executable(program, sources,
        dependencies: [addon_objects[name], covey_dep],
        override_options: ['c_std=gnu11'],
        install: true,
        install_rpath: '$ORIGIN/..' / get_option('libdir'),
      ),
    }
  endforeach
endforeach
