mock_host_sources = files('mock_host.c', 'fixture.c')
test_programs += {'jobs_host': files('host.c') + mock_host_sources}

foreach topic : ['job', 'misuse', 'task']
  test_programs += {'jobs_' + topic: files(topic + '.c', 'fixture.c')}
endforeach

thread_wraps = ['-Wl,--wrap=' + (host_machine.system() == 'windows' ? '__imp__beginthreadex' : 'pthread_create')]
if cc.has_multi_link_arguments(thread_wraps)
  test_programs += {'jobs_pool': files('pool.c', 'fixture.c')}
  test_link_args += {'jobs_pool': thread_wraps}
endif
