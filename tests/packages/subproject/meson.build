project('user', 'c', 'cpp', default_options: ['c_std=c11', 'cpp_std=c++17'])

executable('program', '../program.c', dependencies: dependency('covey'), install: true)
executable('program_cpp', '../program.cpp', dependencies: dependency('covey'), install: true)

foreach addon : get_option('addons')
  executable(addon, '../addons' / addon + '.c', dependencies: dependency('covey-' + addon), install: true)
endforeach
