# What pip installs: the package, the headers for compiled systems, and one library that holds the core and
# the addons that were built. The package calls it through ctypes, so it needs no header of Python's.
python = import('python').find_installation(pure: false)
package_dir = python.get_install_dir() / 'covey'

python.install_sources(
  'covey/__init__.py',
  'covey/_changes.py',
  'covey/_component.py',
  'covey/_core.py',
  'covey/_errors.py',
  'covey/_explorer.py',
  'covey/_library.py',
  'covey/_query.py',
  'covey/_system.py',
  'covey/_world.py',
  'covey/py.typed',
  subdir: 'covey',
)
install_subdir('../../include', install_dir: package_dir)

whole_deps = [covey_dep.as_link_whole()]
foreach name, addon_dep : addon_deps
  whole_deps += addon_dep.as_link_whole()
endforeach

# It has the installed library's soname, so compiled systems that were linked with that one use this instead.
soname = 'libcovey.so.' + meson.project_version().split('.')[0]
shared_module('libcovey',
  name_prefix: '',
  name_suffix: 'so',
  dependencies: whole_deps,
  link_args: library_link_args + cc.get_supported_link_arguments('-Wl,-soname,' + soname),
  install: true,
  install_dir: package_dir,
)
