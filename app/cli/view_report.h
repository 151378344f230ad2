/* The viewer's state as JSON, for --report. docs/viewer.md lists the fields. */
#ifndef FV_CLI_VIEW_REPORT_H
#define FV_CLI_VIEW_REPORT_H

#include "view/rect.h"
#include "view/viewer.h"

struct json_t *view_report(const viewer *v); /* NULL if memory ran out */

/* ---- For the report's own files ---- */

struct json_t *span_json(span s);
struct json_t *rect_json(rect r);

/* Each adds the fields of its subject. */
void view_report_figures(const viewer *v, struct json_t *report);
void view_report_marks(const viewer *v, struct json_t *report);
void view_report_desk(const viewer *v, struct json_t *report);

#endif
