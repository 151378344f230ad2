/* Whether an earlier export still stands for a recording. Its settings file is written last, so
 * where that is, the export was whole. */
#include "io/inputs.h"
#include "io/study/parts.h"
#include "io/writer.h"
#include "settings/file.h"

#include <stdio.h>
#include <string.h>

/* Pictures are numbered with as many digits as their count needs. */
static bool is_there(const char *output)
{
    bool found = fv_path_kind_of(output) == FV_PATH_FILE;
    for (int64_t count = 10000; !found && count < 10 * (int64_t)FV_MAX_FRAMES; count *= 10) {
        char first[FV_PATH_MAX];
        fv_name_picture(output, 0, count, first);
        found = fv_name_ends(output, ".png") && fv_path_kind_of(first) == FV_PATH_FILE;
    }
    return found;
}

/* A path that leads nowhere proves nothing: the study may have moved. */
static bool names_another(const char *head, const char *recording)
{
    const char *named = strstr(head, FV_EXPORTED_FROM);
    if (!named)
        return false;
    named += strlen(FV_EXPORTED_FROM);
    const int length = (int)strcspn(named, "\r\n");
    char source[2 * FV_PATH_MAX];
    snprintf(source, sizeof source, "%.*s", length ? length - 1 : 0, named); /* no full stop */
    return fv_path_kind_of(source) != FV_PATH_MISSING && !fv_path_same(source, recording);
}

static bool has_changed_since(const fv_recording *r, const char *record)
{
    int64_t bytes, exported_ns = 0, changed_ns;
    fv_path_stamp(record, &bytes, &exported_ns);
    const char *file;
    for (size_t i = 0; (file = fv_recording_input(r, i)); i++)
        if (!fv_name_ends(file, ".ini") && fv_path_stamp(file, &bytes, &changed_ns) &&
            changed_ns > exported_ns)
            return true;
    return false;
}

/* Whether a calibration may change the key. Where it replaces wavelengths, it keeps their step. */
static bool is_calibrated(const fv_settings *before, const fv_option *option)
{
    return fv_option_resamples(option) || strcmp(option->key, "dispersion") == 0 ||
           (strcmp(option->key, "depth-step") == 0 && !fv_settings_given(before, option->key));
}

static fv_done compare(const fv_settings *saved, const fv_settings *now, bool calibrates)
{
    fv_done done = calibrates ? FV_DONE_UNCALIBRATED : FV_DONE;
    const fv_option *option;
    for (size_t i = 0; (option = fv_option_at(i)); i++) {
        const char *key = option->key;
        if (option->group == FV_GROUP_COMPUTE || fv_settings_same_value(saved, now, key))
            continue;
        if (!calibrates || !is_calibrated(now, option))
            return FV_NOT_DONE;
        done = FV_DONE;
    }
    return done;
}

static fv_done compare_file(const char *record, const char *head, const fv_settings *now,
                            bool calibrates)
{
    fv_settings *saved = NULL;
    const bool read = fv_settings_create(&saved, NULL) == FV_OK &&
                      fv_settings_read(saved, record, NULL, NULL) == FV_OK;
    /* A range that the export chose, it would choose again. */
    if (read && strstr(head, FV_RANGE_CHOSEN) && !fv_settings_given(now, "range"))
        fv_settings_unset(saved, "range");
    const fv_done done = read ? compare(saved, now, calibrates) : FV_NOT_DONE;
    fv_settings_destroy(saved);
    return done;
}

fv_done fv_study_done(const fv_study *s, const fv_study_params *p, size_t index)
{
    const char *output = s->outputs.at[index], *recording = s->recordings.at[index];
    char record[FV_PATH_MAX];
    if (!fv_path_sibling(output, 0, FV_EXPORT_RECORD_ENDING, record) || !is_there(output))
        return FV_NOT_DONE;
    fv_recording *r = fv_study_open(s, recording);
    if (!r)
        return FV_NOT_DONE;
    char head[2 * FV_PATH_MAX] = "";
    const size_t bytes = (size_t)fv_path_bytes(record);
    fv_path_read(record, 0, head, bytes < sizeof head ? bytes : sizeof head - 1, NULL);
    const fv_done done = compare_file(record, head, fv_recording_settings(r), p->calibrates);
    const char *flaw = names_another(head, recording) ? "it was made from another recording"
                       : has_changed_since(r, record) ? "the recording has changed since"
                       : done == FV_NOT_DONE          ? "it was made with other settings"
                                                      : NULL;
    fv_recording_destroy(r);
    if (flaw)
        fv_notice(p->settings, "%s does not count as done: %s", output, flaw);
    return flaw ? FV_NOT_DONE : done;
}
