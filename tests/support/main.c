/* The entry point of a test program that has none of its own. */
#include "support/suite.h"

int main(int argc, char **argv)
{
    return suite_run(argv[0], argc > 1 ? argv[1] : NULL) != 0;
}
