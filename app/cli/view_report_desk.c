#include "cli/view_report.h"

#include "cli/cli.h"

#include <jansson.h>

static json_t *calibration_json(const viewer *v)
{
    if (v->desk.calibration)
        return json_string("running");
    return *v->desk.verdict.summary ? json_string(fv_verdict_name(v->desk.verdict.verdict))
                                    : json_null();
}

static json_t *notices_json(mailbox *m)
{
    json_t *notices = json_array();
    notice n;
    for (int age = 0; mailbox_read(m, age, &n); age++)
        json_array_insert_new(notices, 0, cli_json_text(n.text.message));
    return notices;
}

static json_t *recent_json(const viewer *v)
{
    json_t *list = json_array();
    for (int i = 0; i < v->state.desk.recent_count; i++)
        json_array_append_new(list, json_pack("{s:o,s:b}", "file",
                                              cli_json_text(v->desk.recent[i].paths[0]), "missing",
                                              v->desk.recent[i].missing));
    return list;
}

void view_report_desk(const viewer *v, json_t *report)
{
    static const char *const cards[] = {NULL, "keys", "notices", "notice", "recent"};
    static const char *const banners[] = {"dialog", "export",     "tuning",
                                          "offer",  "calibrated", NULL};
    json_object_set_new(report, "card", json_pack("s?", cards[v->state.overlay]));
    json_object_set_new(report, "banner", json_pack("s?", banners[desk_banner(&v->state)]));
    json_object_set_new(report, "recent", recent_json(v));
    json_object_set_new(report, "exports", json_integer(v->desk.exports));
    json_object_set_new(report, "calibration", calibration_json(v));
    json_object_set_new(report, "notices", notices_json(v->params.mailbox));
}
