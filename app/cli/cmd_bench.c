#include "cli/bench/bench.h"
#include "core/error.h"
#include "core/platform.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

typedef struct part {
    const char *name;
    fv_status (*run)(bench *b, fv_error *e);
    bool by_default; /* the others need gigabytes of disk or a minute */
} part;

static const part parts[] = {
    {"recon", bench_recon, true},         {"view", bench_view, FV_HAVE_VIEWER},
    {"calibrate", bench_calibrate, true}, {"export", bench_export, false},
    {"live", bench_live, false},          {"stages", bench_stages, false},
};

static int compare(const void *a, const void *b)
{
    const double first = *(const double *)a, second = *(const double *)b;
    return (first > second) - (first < second);
}

void bench_summarise(bench_figure *figure, double *measurements, int count)
{
    qsort(measurements, (size_t)count, sizeof *measurements, compare);
    figure->min = measurements[0];
    figure->median = (measurements[(count - 1) / 2] + measurements[count / 2]) / 2;
    figure->max = measurements[count - 1];
}

static double median_of(const bench *b, const char *name)
{
    for (size_t i = 0; name && i < json_array_size(b->figures); i++) {
        const json_t *figure = json_array_get(b->figures, i);
        if (strcmp(json_string_value(json_object_get(figure, "name")), name) == 0)
            return json_number_value(json_object_get(figure, "median"));
    }
    return 0;
}

json_t *bench_read_json(const char *path)
{
    FILE *file = fv_stream_open(path, "rb");
    json_t *json = file ? json_loadf(file, 0, NULL) : NULL;
    if (file)
        fclose(file);
    return json;
}

void bench_report(bench *b, const bench_figure *f)
{
    const double baseline = median_of(b, f->baseline);
    json_array_append_new(b->figures,
                          json_pack("{ss ss ss so so so ss? so?}", "name", f->name, "counted",
                                    f->counted, "unit", f->unit, "median", cli_json_real(f->median),
                                    "min", cli_json_real(f->min), "max", cli_json_real(f->max),
                                    "baseline", baseline > 0 ? f->baseline : NULL, "ratio",
                                    baseline > 0 ? cli_json_real(f->median / baseline) : NULL));
    if (cli_number(b->args, "json"))
        return;
    printf("%-22s %9.4g %s", f->name, f->median, f->unit);
    if (f->min < f->max)
        printf(" (%.4g to %.4g)", f->min, f->max);
    if (baseline > 0)
        printf(", %.2f x %s", f->median / baseline, f->baseline);
    printf("\n    %s\n", f->counted);
    fflush(stdout);
}

static fv_status find_backend(bench *b, fv_device_info *card, fv_error *e)
{
    fv_recon *trial;
    FV_TRY(fv_recon_create(&(fv_shape){1024, 8, 0, FV_U16}, b->args->settings, &trial, e));
    b->backend = fv_recon_backend(trial);
    fv_recon_destroy(trial);
    if (b->backend == FV_BACKEND_CUDA)
        FV_TRY(fv_cuda_select(0, card, e));
    b->device = b->backend == FV_BACKEND_CUDA ? card->name : "CPU";
    return FV_OK;
}

static fv_status run_part(bench *b, const char *name, size_t length, fv_error *e)
{
    for (size_t i = 0; i < FV_COUNT(parts); i++)
        if (strlen(parts[i].name) == length && strncmp(parts[i].name, name, length) == 0)
            return b ? parts[i].run(b, e) : FV_OK;
    return fv_fail(e, FV_ERR_ARG, "--only names '%.*s', which this build lacks; see bench --help",
                   (int)length, name);
}

/* With no bench, this only checks the names. */
static fv_status run_parts(bench *b, const char *only, fv_error *e)
{
    for (size_t i = 0; b && !only && i < FV_COUNT(parts); i++)
        if (parts[i].by_default)
            FV_TRY(parts[i].run(b, e));
    for (size_t length; only && *only; only += length + (only[length] == ',')) {
        length = strcspn(only, ",");
        FV_TRY(run_part(b, only, length, e));
    }
    return FV_OK;
}

static fv_status measure(bench *b, fv_device_info *card, fv_error *e)
{
    FV_TRY(run_parts(NULL, cli_text(b->args, "only"), e));
    FV_TRY(find_backend(b, card, e));
    const bool json = cli_number(b->args, "json") != 0;
    if (!json)
        printf("%s, %d cores. Medians, with the lowest and the highest run.\n\n", b->device,
               fv_cpu_count());
    FV_TRY(run_parts(b, cli_text(b->args, "only"), e));
    if (!json)
        return FV_OK;
    return cli_json_write(json_pack("{ss so si sO}", "backend",
                                    b->backend == FV_BACKEND_CUDA ? "cuda" : "cpu", "device",
                                    cli_json_text(b->device), "cores", fv_cpu_count(), "figures",
                                    b->figures),
                          NULL, e);
}

static fv_status run(const cli_args *args, fv_error *e)
{
    fv_settings *quiet;
    FV_TRY(fv_settings_copy(args->settings, &quiet, e));
    fv_settings_on_notice(quiet, NULL, NULL);
    fv_device_info card;
    bench b = {.args = args,
               .settings = quiet,
               .quick = cli_number(args, "quick") != 0,
               .figures = json_array()};
    const fv_status status = b.figures ? measure(&b, &card, e) : fv_fail_memory(e);
    json_decref(b.figures);
    fv_settings_destroy(quiet);
    return status;
}

static const fv_option options[] = {
    {"only", FV_OPTION_TEXT, "PART,...",
     "recon, view and calibrate, which are the default; export; live; stages"},
    {"quick", FV_OPTION_FLAG, "", "small sizes and few runs, to check that the parts work"},
    {"json", FV_OPTION_FLAG, "", "print the figures as JSON"},
    {0},
};

const cli_command cli_bench = {
    .name = "bench",
    .usage = "[--json]",
    .summary = "Check results on this machine, then measure their speed.",
    .groups = FV_GROUP_COMPUTE,
    .options = options,
    .run = run,
};
