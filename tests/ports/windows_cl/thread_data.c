/* The directory through which Windows gives each thread its copy of a module's thread-local data. Microsoft's
 * C runtime defines it, and Wine's import libraries do not. The linker sorts sections by what follows the $.
 */
#include <stddef.h>

#ifdef _WIN32

#include <windows.h>

#pragma section(".tls", read, write)
#pragma section(".tls$ZZZ", read, write)
__declspec(allocate(".tls")) char _tls_start;
__declspec(allocate(".tls$ZZZ")) char _tls_end;

ULONG _tls_index;

const IMAGE_TLS_DIRECTORY64 _tls_used = {
    .StartAddressOfRawData = (ULONGLONG)&_tls_start,
    .EndAddressOfRawData = (ULONGLONG)&_tls_end,
    .AddressOfIndex = (ULONGLONG)&_tls_index,
};

/* These serve C++'s thread-local constructors. C has none, but clang 14 asks for them all the same. */
__declspec(thread) char __tls_guard = 1;

void __dyn_tls_on_demand_init(void)
{
}

#endif
