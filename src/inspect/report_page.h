/* The HTML report: the files of page/, with the world as JSON between them. */
#ifndef COVEY_INSPECT_REPORT_PAGE_H
#define COVEY_INSPECT_REPORT_PAGE_H

#include "inspect/contents.h"
#include "inspect/profile.h"

/* The entities that a report has printed so far. */
typedef struct cvy_sample {
    cvy_entity_list entities;
    cvy_map by_entity; /* a set */
} cvy_sample;

/* report_contents.c. Makes room for the largest sample, and reports failure. Release it either way. */
cvy_result cvy_sample_reserve(cvy_sample *sample, cvy_store *store);
void cvy_sample_release(cvy_sample *sample, cvy_store *store);

/* What a report shows. A part needs only what it shows to have been gathered. */
typedef struct cvy_report_subject {
    const char *name;
    const cvy_schedule *schedule;
    cvy_outline *outline;
    cvy_contents *contents;
    cvy_sample *sample;
} cvy_report_subject;

/* With a null `report` this prints the live page, the only one whose policy lets it connect to its server. */
void cvy_print_report(cvy_printer *printer, const cvy_report_subject *report);
void cvy_print_part(cvy_printer *printer, const cvy_report_subject *report, enum cvy_part part,
                    uint64_t frame);

/* report_contents.c. Each prints members of a JSON object. The first reorders the tables. */
void cvy_report_tables(cvy_printer *printer, cvy_contents *contents);
void cvy_report_entities(cvy_printer *printer, cvy_contents *contents, cvy_sample *sample);

#endif
