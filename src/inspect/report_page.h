/* The HTML report: the files of page/, with the world as JSON between them. */
#ifndef COVEY_INSPECT_REPORT_PAGE_H
#define COVEY_INSPECT_REPORT_PAGE_H

#include "inspect/contents.h"
#include "inspect/profile.h"

void cvy_print_report(cvy_printer *printer, const cvy_schedule *schedule, cvy_outline *outline,
                      cvy_contents *contents, const char *name);

/* report_contents.c. Members of the JSON object. Reorders the tables. */
void cvy_report_contents(cvy_printer *printer, cvy_contents *contents);

#endif
