/* Usage: soak PROGRAMS [FIRST_SEED [LEVEL]]. Compares that many random programs with the reference. */
#include "model/program.h"

#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    enum {
        ROUND = 1000
    };
    char *end = NULL;
    unsigned long long count = argc > 1 ? strtoull(argv[1], &end, 10) : 0;
    unsigned long long first = argc > 2 && !*end ? strtoull(argv[2], &end, 10) : 0;
    long number = argc > 3 && !*end ? strtol(argv[3], &end, 10) : LATEST_LEVEL;
    if (!count || *end || argc > 4 || number < 1 || number > LATEST_LEVEL || argv[1][0] == '-') {
        (void)fputs("Usage: soak PROGRAMS [FIRST_SEED [LEVEL]]\n", stderr);
        return 2;
    }
    for (unsigned long long done = 0; done < count; done += ROUND) {
        (void)fprintf(stderr, "%llu of %llu\r", done, count);
        if (!programs_agree((int)number, first + done, count - done < ROUND ? count - done : ROUND, NULL)) {
            return 1;
        }
    }
    printf("%llu programs agree with the reference\n", count);
    return 0;
}
