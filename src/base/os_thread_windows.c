/* Threads on Windows. Its slim locks and condition variables start as zero, and own nothing. */
#include "base/os_thread.h"

#ifdef _WIN32

#define WIN32_LEAN_AND_MEAN
#include <windows.h>

#include <process.h>

_Static_assert(sizeof(cvy_mutex) == sizeof(SRWLOCK), "a mutex holds an SRWLOCK");
_Static_assert(sizeof(cvy_condition) == sizeof(CONDITION_VARIABLE), "a condition holds a CONDITION_VARIABLE");

void cvy_mutex_lock(cvy_mutex *mutex)
{
    AcquireSRWLockExclusive((SRWLOCK *)mutex);
}

void cvy_mutex_unlock(cvy_mutex *mutex)
{
    ReleaseSRWLockExclusive((SRWLOCK *)mutex);
}

void cvy_mutex_destroy(cvy_mutex *mutex)
{
    (void)mutex;
}

void cvy_condition_wait(cvy_condition *condition, cvy_mutex *mutex)
{
    SleepConditionVariableSRW((CONDITION_VARIABLE *)condition, (SRWLOCK *)mutex, INFINITE, 0);
}

void cvy_condition_signal(cvy_condition *condition)
{
    WakeConditionVariable((CONDITION_VARIABLE *)condition);
}

void cvy_condition_destroy(cvy_condition *condition)
{
    (void)condition;
}

static unsigned __stdcall run_windows_thread(void *argument)
{
    const cvy_thread *thread = argument;
    thread->run(thread->argument);
    return 0;
}

/* Unlike CreateThread, _beginthreadex prepares the C runtime, which callbacks may use. */
bool cvy_os_thread_start(cvy_thread *thread, void *(*run)(void *argument), void *argument)
{
    thread->run = run;
    thread->argument = argument;
    thread->handle = (HANDLE)_beginthreadex(NULL, CVY_THREAD_STACK_SIZE, run_windows_thread, thread,
                                            STACK_SIZE_PARAM_IS_A_RESERVATION, NULL);
    return thread->handle != NULL;
}

void cvy_os_thread_join(cvy_thread *thread)
{
    WaitForSingleObject(thread->handle, INFINITE);
    CloseHandle(thread->handle);
}

void cvy_os_yield(void)
{
    SwitchToThread();
}

#endif
