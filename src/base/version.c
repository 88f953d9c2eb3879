/* The version of the library, as against that of the headers with which a program was built. */
#include <covey/base.h>

int cvy_version(void)
{
    return CVY_VERSION;
}
