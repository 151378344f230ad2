#include "cli/cli.h"
#include "core/error.h"
#include "core/platform.h"
#include "device/cufft_library.h"

#if FV_HAVE_VIEWER
#include "view/stage.h"
#endif

#include <stdarg.h>
#include <string.h>

static void print_row(const char *label, const char *format, ...) FV_PRINTF(2, 3);

static void print_row(const char *label, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    printf("  %-15s", label);
    vprintf(format, arguments);
    putchar('\n');
    va_end(arguments);
}

static void print_version(const char *label, int version)
{
    if (version)
        print_row(label, "CUDA %d.%d", version / 1000, version % 1000 / 10);
    else
        print_row(label, "none");
}

/* The first `lines` that another program prints, or `absent` if it cannot be run. */
static void print_output(const char *const *argv, int lines, const char *absent)
{
    fv_process *p = NULL;
    fv_error problem;
    if (fv_process_start_piped(argv, &p, &problem) != FV_OK) {
        print_row(argv[0], "%s", absent);
        return;
    }
    const int status = fv_process_finish(p);
    if (status != 0)
        print_row(argv[0], "fails with status %d", status);
    for (const char *line = fv_process_output(p); *line && lines > 0; lines--) {
        const size_t length = strcspn(line, "\r\n");
        print_row(argv[0], "%.*s", (int)length, line);
        line += length + strspn(line + length, "\r\n");
    }
    fv_process_wait(p);
}

static void examine_system(void)
{
    char text[FV_PATH_MAX];
    fv_error problem;
    puts("System");
    fv_system_describe(text);
    print_row("version", "%s", text);
    print_row("program", "%s", fv_program_path(text) ? text : "unknown");
    print_row("state folder", "%s", fv_state_folder(text) ? text : "none");
    if (fv_temporary_folder(text, &problem) == FV_OK) {
        print_row("temporary", "%.*s", (int)(fv_path_name(text) - text), text);
        fv_path_remove(text);
    } else {
        print_row("problem", "%s", problem.message);
    }
    print_output((const char *[]){"ffmpeg", "-version", NULL}, 1,
                 "not on the PATH; only movies need it");
}

static void examine_cufft(void)
{
    fv_cufft_library found;
    fv_error problem;
    if (fv_cufft_load(&found, &problem) == FV_OK)
        print_row("cuFFT", "%d.%d.%d, %s: %s", found.version[0], found.version[1], found.version[2],
                  found.origin, found.path);
    else
        print_row("cuFFT", "%s", problem.message);
}

static void examine_device(int device)
{
    fv_device_info info = {""};
    fv_error problem;
    char label[32];
    snprintf(label, sizeof label, "device %d", device);
    const fv_status status = fv_cuda_select(device, &info, &problem);
    print_row(label, "%s, compute capability %d.%d, %.1f GiB", info.name, info.capability / 10,
              info.capability % 10, (double)info.memory_bytes / (1 << 30));
    if (status != FV_OK)
        print_row("problem", "%s", problem.message);
}

static void examine_cuda(void)
{
    fv_cuda_info info;
    fv_error problem;
    const fv_status status = fv_cuda_query(&info, &problem);
    puts("CUDA");
    print_version("driver", info.driver_version);
    print_version("runtime", info.runtime_version);
    print_row("architectures", "%s", *info.architectures ? info.architectures : "none");
    if (info.runtime_version)
        examine_cufft();
    /* It knows the driver's own version, and whether Windows may draw on the card (WDDM). */
    print_output((const char *[]){"nvidia-smi", "--format=csv,noheader",
                                  "--query-gpu=name,driver_version,driver_model.current", NULL},
                 16, "not on the PATH");
    print_row("devices", "%d", info.devices);
    for (int device = 0; device < info.devices; device++)
        examine_device(device);
    if (status != FV_OK)
        print_row("problem", "%s", problem.message);
}

#if FV_HAVE_VIEWER
static void note_density(void *density, const event *happened)
{
    if (happened->kind == EVENT_RESIZE)
        *(double *)density = happened->density;
}

/* Starts as the viewer does, which writes into the shared buffer by CUDA and reads it by GL. */
static fv_status examine_gl(const cli_args *args, bool headless, bool *started, fv_error *e)
{
    double density = 1;
    surface_params params = {headless,     .hidden = true,         .width = 64,
                             .height = 64, .handle = note_density, .user = &density};
    FV_TRY(mailbox_create(NULL, &params.mailbox, e));
    puts(headless ? "OpenGL, headless" : "OpenGL, in a window");
    stage s = {0};
    fv_error problem;
    const fv_status status =
        stage_create(&s, &params, args->settings, INTEROP_AUTO, FV_MIN_SAMPLES, &problem);
    *started = s.surface != NULL;
    if (*started) {
        print_row("renderer", "%s", gl_text(GL_RENDERER));
        print_row("version", "%s, %s", gl_text(GL_VERSION), gl_text(GL_VENDOR));
        if (!headless)
            print_row("scaling", "%.0f%%", 100 * density);
        print_row("sharing", "%s", s.pixels.shared ? "works" : "does not work");
    }
    notice fallback;
    if (status != FV_OK)
        print_row("problem", "%s", problem.message);
    else if (mailbox_read(params.mailbox, 0, &fallback))
        print_row("fall-back", "%s", fallback.text.message);
    else
        print_row("computes on", "%s", s.device_name);
    stage_release(&s);
    mailbox_destroy(params.mailbox);
    return FV_OK;
}
#endif

static fv_status run(const cli_args *args, fv_error *e)
{
    printf("fringeview %s, %d CPU threads\n", fv_version(), fv_cpu_count());
    examine_system();
    examine_cuda();
#if FV_HAVE_VIEWER
    /* One context only: once CUDA has met a window's, it no longer finds a headless one's GPU. */
    bool started = false;
    if (cli_number(args, "headless") == 0)
        FV_TRY(examine_gl(args, false, &started, e));
    return started ? FV_OK : examine_gl(args, true, &started, e);
#else
    (void)args, (void)e;
    puts("OpenGL");
    print_row("problem", "this build has no viewer; build with -DFRINGEVIEW_VIEWER=ON");
    return FV_OK;
#endif
}

static const fv_option options[] = {
    {"headless", FV_OPTION_FLAG, "", "try OpenGL without a window, even if there is a display"},
    {0},
};

const cli_command cli_doctor = {
    .name = "doctor",
    .usage = "[--headless]",
    .summary = "Try CUDA, OpenGL and sharing between them, and give the cure for what fails.",
    .options = options,
    .run = run,
};
