project('user', 'c', default_options: ['c_std=c11'])

executable('program', '../program.c', dependencies: dependency('covey'), install: true)
