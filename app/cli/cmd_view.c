#include "cli/cli.h"
#include "cli/live.h"
#include "cli/view_figures.h"
#include "cli/view_report.h"
#include "core/names.h"
#include "core/platform.h"
#include "view/loop.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

/* What a run holds. */
typedef struct session {
    const cli_args *args;
    viewer_params params;
    char *keys_file; /* the text of --keys @FILE */
    char state_folder[FV_PATH_MAX];
    script *keys;
    viewer *viewer;
    json_t *marks;
    int view_size[2];
} session;

static fv_status read_keys_file(session *s, const fv_file *file, const char *path, fv_error *e)
{
    if (fv_file_size(file) > MAX_SCRIPT_BYTES)
        return fv_fail(e, FV_ERR_DATA,
                       "%s: a script has at most %d MiB; repeat a key with Right*100", path,
                       MAX_SCRIPT_BYTES >> 20);
    const size_t bytes = (size_t)fv_file_size(file);
    s->keys_file = calloc(bytes + 1, 1);
    if (!s->keys_file)
        return fv_fail_memory(e);
    FV_TRY(fv_file_read(file, 0, s->keys_file, bytes, e));
    if (strlen(s->keys_file) < bytes)
        return fv_fail(e, FV_ERR_DATA, "%s: it is not plain text; save the script as UTF-8", path);
    return FV_OK;
}

static const char *keys_path(const cli_args *args)
{
    const char *keys = cli_text(args, "keys");
    return keys && keys[0] == '@' && keys[1] && keys[1] != ' ' ? keys + 1 : NULL;
}

static fv_status take_keys(session *s, fv_error *e)
{
    const char *keys = cli_text(s->args, "keys"), *path = keys_path(s->args);
    if (!path)
        return script_create(keys ? keys : "", &s->keys, e);
    fv_file *file;
    FV_TRY(fv_file_open(path, &file, e));
    const fv_status status = read_keys_file(s, file, path, e);
    fv_file_close(file);
    return status == FV_OK ? script_create(s->keys_file, &s->keys, e) : status;
}

static fv_status take_options(session *s, fv_error *e)
{
    const cli_args *args = s->args;
    viewer_params *p = &s->params;
    if (!size_parse(cli_text(args, "size"), 1, &p->width, &p->height))
        return fv_fail(e, FV_ERR_ARG, "--size is '%.80s'; expected WxH, each from 1 to %d",
                       cli_text(args, "size"), MAX_WINDOW_SIZE);
    const char *screenshot = cli_text(args, "screenshot");
    if (screenshot && !fv_name_ends(screenshot, ".png"))
        return fv_fail(e, FV_ERR_ARG, "%s: a screenshot is written as PNG; end its name in .png",
                       screenshot);
    p->paths = args->files;
    p->path_count = args->file_count;
    p->flags = args->settings;
    p->headless = cli_number(args, "headless") != 0;
    p->interop = (interop)cli_number(args, "interop");
    p->cache_bytes = (size_t)ceil(cli_number(args, "cache") * (1 << 20));
    p->volume_bytes = (size_t)ceil(cli_number(args, "volume-memory") * (1 << 20));
    const bool attended = !p->headless && !cli_text(args, "keys");
    p->desk.calibrate = cli_number(args, "auto") != 0;
    p->desk.sharpen =
        attended && (p->desk.calibrate || !cli_text(args, "auto")) && !cli_text(args, "settings");
    p->desk.dialogs = !p->headless;
    p->desk.state_folder = cli_text(args, "state");
    if (!p->desk.state_folder && attended && fv_state_folder(s->state_folder))
        p->desk.state_folder = s->state_folder;
    FV_TRY(view_figures_check(args, s->view_size, e));
    return take_keys(s, e);
}

/* Before the run, so that none is wasted on an output that cannot be written. */
static fv_status check_output(const session *s, const char *key, const char *rival_key, fv_error *e)
{
    const char *path = cli_text(s->args, key), *rival = cli_text(s->args, rival_key);
    if (!path)
        return FV_OK;
    const char *const others[] = {rival, cli_text(s->args, "record"), keys_path(s->args),
                                  cli_text(s->args, "save-settings")};
    for (size_t i = 0; i < FV_COUNT(others); i++)
        if (others[i] && (strcmp(others[i], path) == 0 || fv_path_same(others[i], path)))
            return fv_fail(e, FV_ERR_ARG, "%s: --%s and another option both name it; change one",
                           path, key);
    return cli_check_output(s->args, s->params.recording, path, e);
}

static fv_status open_input(session *s, fv_error *e)
{
    viewer_params *p = &s->params;
    FV_TRY(mailbox_create(cli_notice, &p->mailbox, e));
    fv_settings_on_notice(s->args->settings, mailbox_notice, p->mailbox);
    FV_TRY(cli_live_open(s->args, mailbox_ring, p->mailbox, &p->live, e));
    if (p->live)
        p->recording = fv_live_recording(p->live);
    else
        FV_TRY(cli_open(s->args, &p->recording, e));
    FV_TRY(check_output(s, "screenshot", "report", e));
    FV_TRY(check_output(s, "turn", "report", e));
    return check_output(s, "report", "screenshot", e);
}

static void mark(void *user, const viewer *v)
{
    const session *s = user;
    if (cli_text(s->args, "report"))
        json_array_append_new(s->marks, view_report(v));
}

static fv_status write_report(session *s, const char *path, fv_error *e)
{
    json_t *report = view_report(s->viewer);
    if (report && s->params.live)
        cli_live_report(s->params.live, report);
    json_object_set(report, "marks", s->marks);
    return cli_json_write(report, path, e);
}

static fv_status write_outputs(session *s, fv_error *e)
{
    const char *screenshot = cli_text(s->args, "screenshot"), *report = cli_text(s->args, "report");
    const char *settings = s->params.desk.calibrate ? cli_text(s->args, "save-settings") : NULL;
    const char *const paths[] = {screenshot, report, settings, cli_text(s->args, "turn")};
    for (size_t i = 0; i < FV_COUNT(paths) && s->viewer->dropped; i++)
        if (paths[i])
            FV_TRY(fv_recording_check_output(s->viewer->dropped, paths[i], e));
    if (settings)
        FV_TRY(viewer_save_settings(s->viewer, settings, e));
    FV_TRY(view_figures_write(s->args, s->viewer, e));
    return report ? write_report(s, report, e) : FV_OK;
}

/* A failure of the live input still leaves its counts in the report. */
static fv_status view(session *s, fv_error *e)
{
    FV_TRY(take_options(s, e));
    FV_TRY(open_input(s, e));
    FV_TRY(viewer_create(&s->params, &s->viewer, e));
    memcpy(s->viewer->figures.most, s->view_size, sizeof s->view_size);
    FV_TRY(loop_run(s->viewer, s->keys, mark, s, e));
    const fv_status input = s->params.live ? fv_live_finish(s->params.live, e) : FV_OK;
    const fv_status outputs = write_outputs(s, input == FV_OK ? e : NULL);
    return input == FV_OK ? outputs : input;
}

static fv_status run(const cli_args *args, fv_error *e)
{
    fv_interrupts_hold();
    session s = {args, .marks = json_array()};
    const fv_status status = view(&s, e);
    viewer_destroy(s.viewer);
    if (s.params.live)
        fv_live_destroy(s.params.live);
    else
        fv_recording_destroy(s.params.recording);
    fv_settings_on_notice(args->settings, cli_notice, NULL);
    mailbox_destroy(s.params.mailbox);
    script_destroy(s.keys);
    free(s.keys_file);
    json_decref(s.marks);
    return status;
}

static const fv_option options[] = {
    {"auto", FV_OPTION_FLAG, "",
     "calibrate from the data first; --no-auto: not in the background either"},
    {"size", FV_OPTION_TEXT, "WxH", "of the window", .fallback = "1280x800"},
    {"headless", FV_OPTION_FLAG, "", "draw with no window, and end after --keys"},
    {"keys", FV_OPTION_TEXT, "KEYS|@FILE", "keys and pointer events, as in \"Right Right End\""},
    {"screenshot", FV_OPTION_TEXT, "FILE", "at the end, write the window as a PNG"},
    {"screenshot-view", FV_OPTION_CHOICE, VIEW_NAMES, "write that view alone, in true aspect"},
    {"turn", FV_OPTION_TEXT, "FILE", "at the end, record a turn of the 3D view as .mp4 or .gif"},
    {"view-size", FV_OPTION_TEXT, "WxH", "the most pixels of a view alone, and of a turn"},
    {"report", FV_OPTION_TEXT, "FILE", "at the end, write the viewer's state as JSON"},
    {"interop", FV_OPTION_CHOICE, "auto|on|off", "CUDA writes straight into OpenGL's buffer",
     .fallback = "auto"},
    {"cache", FV_OPTION_REAL, "MIB", "the most memory for raw frames", 0.001, 1e7},
    {"volume-memory", FV_OPTION_REAL, "MIB", "the most memory for the volume views", 0.001, 16000},
    {"listen", FV_OPTION_TEXT, "ENDPOINT",
     "take frames from ZeroMQ at PORT on loopback or ADDRESS:PORT, or from shm:NAME"},
    {"record", FV_OPTION_TEXT, "OUT", "write every frame of the live input to this new file"},
    {"state", FV_OPTION_TEXT, "FOLDER", "where recent files and unsaved tuning are kept"},
    {0},
};

const cli_command cli_view = {
    .name = "",
    .usage = "[FILE...]",
    .summary = "View raw OCT data: files, a folder, - for a pipe, or with no FILE a phantom.",
    .groups = CLI_ALL_GROUPS | FV_GROUP_PICTURE | FV_GROUP_VIEWS,
    .options = options,
    .max_files = SIZE_MAX,
    .run = run,
};
