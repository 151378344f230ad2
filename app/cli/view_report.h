/* The viewer's state as JSON, for --report. docs/viewer.md lists the fields. */
#ifndef FV_CLI_VIEW_REPORT_H
#define FV_CLI_VIEW_REPORT_H

#include "view/viewer.h"

struct json_t *view_report(const viewer *v); /* NULL if memory ran out */

#endif
