project('covey', 'c',
  version: '1.1.0',
  license: 'MIT',
  meson_version: '>=1.0.0',
  # A subproject keeps its user's build type, which a default here would override in newer versions of Meson.
  # It is static, so that a program runs whether or not the subproject is installed with it.
  default_options: (meson.is_subproject() ? ['default_library=static'] : ['default_library=both', 'buildtype=release']) + [
    'b_ndebug=if-release',
    'c_std=gnu11',
    'cpp_std=c++17',
    'warning_level=3',
  ],
)

cc = meson.get_compiler('c')
threads_dep = dependency('threads')

# Fusing a multiply with an add rounds differently, and only some processors do it.
# MSVC has not fused by default since Visual Studio 2022, which is also the first with C11's atomics.
if cc.get_id() == 'msvc'
  add_project_arguments('/experimental:c11atomics', language: 'c')
elif cc.get_id() == 'clang-cl'
  add_project_arguments('/clang:-ffp-contract=off', language: ['c', 'cpp'])
else
  add_project_arguments('-ffp-contract=off', '-Wshadow', '-Wconversion', language: ['c', 'cpp'])
endif
if cc.get_argument_syntax() == 'msvc'
  add_project_arguments('-D_CRT_SECURE_NO_WARNINGS', language: 'c')
endif

if get_option('b_sanitize') != 'none'
  add_project_arguments('-DCVY_CHECK_INVARIANTS', language: 'c')
endif

subdir('jobs')
subdir('src')

page_bytes = custom_target(
  input: page_sources,
  output: 'page_bytes.h',
  command: [find_program('sh'), files('tools/embed'), '@OUTPUT@', '@INPUT@'],
)

public_includes = include_directories('include')
private_includes = include_directories('src', '.')

# These let the shared library call its own exported functions directly.
library_args = cc.get_supported_arguments('-fno-semantic-interposition')
library_link_args = cc.get_supported_link_arguments('-Wl,-Bsymbolic-functions')
if host_machine.system() == 'windows' and cc.get_id() == 'gcc'
  library_link_args += '-static-libgcc' # thread-local data would otherwise need a second DLL
endif
if get_option('default_library') != 'static'
  library_args += '-DCVY_BUILDING_SHARED'
endif

covey_library = library('covey', base_sources, jobs_sources, entity_sources, page_bytes,
  include_directories: [public_includes, private_includes],
  dependencies: threads_dep,
  c_args: library_args,
  link_args: library_link_args,
  gnu_symbol_visibility: 'hidden',
  override_options: ['c_std=gnu11'],
  version: meson.project_version(),
  install: not get_option('wheel'),
)
covey_dep = declare_dependency(
  link_with: covey_library,
  include_directories: public_includes,
  dependencies: threads_dep,
)
meson.override_dependency('covey', covey_dep)

if get_option('wheel')
  subdir('addons')
  subdir('addons/python')
  subdir_done()
endif

install_subdir('include/covey', install_dir: get_option('includedir'))
import('pkgconfig').generate(covey_library, description: 'A multithreaded, deterministic ECS runtime')
subdir('addons')
subdir('cmake')

if meson.is_subproject()
  subdir_done()
endif

# The same objects in an archive, where tests can reach hidden symbols and wrap calls to libc.
covey_archive = static_library('covey-internal',
  objects: covey_library.extract_all_objects(recursive: true),
  build_by_default: false,
)
covey_internal_dep = declare_dependency(
  link_with: covey_archive,
  include_directories: [public_includes, private_includes],
  dependencies: threads_dep,
)
math_dep = cc.find_library('m', required: false)
have_cpp = add_languages('cpp', required: false, native: false)

foreach part : ['examples', 'bench', 'tests']
  if get_option(part).allowed()
    subdir(part)
  endif
endforeach
