#include "calibrate/roll_off.h"

#include "math/numeric.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void describe(const fv_recording *r, fv_roll_off *t)
{
    const fv_settings *s = fv_recording_settings(r);
    const int used = snprintf(t->window, sizeof t->window, "%s", fv_settings_text(s, "window"));
    const double center = fv_settings_number(s, "window-center");
    const double width = fv_settings_number(s, "window-width");
    if (center != 0.5 || width != 1)
        snprintf(t->window + used, sizeof t->window - (size_t)used, ", center %g, width %g", center,
                 width);
    t->samples = fv_recording_info(r)->shape.samples;
    t->refractive_index = fv_settings_number(s, "refractive-index");
    const double step_um = fv_recording_depth_step(r);
    t->um_per_px = step_um > 0 ? step_um / t->refractive_index : NAN;
}

static fv_status check_alike(const fv_recording *r, const fv_roll_off *t, fv_error *e)
{
    fv_roll_off own;
    describe(r, &own);
    const bool same_step =
        isnan(own.um_per_px) ? isnan(t->um_per_px) : own.um_per_px == t->um_per_px;
    if (own.samples == t->samples && strcmp(own.window, t->window) == 0 && same_step)
        return FV_OK;
    return fv_fail(e, FV_ERR_DATA,
                   "%s: its samples in a line, window or depth step differ from those of %s; "
                   "measure it by itself",
                   fv_recording_info(r)->name, t->rows[0].file);
}

static fv_roll_off_row row_of(const fv_roll_off *t, const fv_settings *s, const char *file,
                              const fv_peak *p)
{
    const double wavelength_nm = fv_settings_given(s, "center-wavelength")
                                     ? fv_settings_number(s, "center-wavelength")
                                     : NAN;
    return (fv_roll_off_row){
        .file = file,
        .peak = *p,
        .depth_um = p->psf.depth * t->um_per_px,
        .width_um = p->psf.width * t->um_per_px,
        .phase_stability_nm =
            p->phase_stability_rad * wavelength_nm / (4 * FV_PI * t->refractive_index),
        .sensitivity_db =
            t->attenuator_db + (isnan(p->line_snr_db) ? p->psf.snr_db : p->line_snr_db),
    };
}

fv_status fv_roll_off_add(fv_roll_off *t, fv_recording *r, const char *file, fv_error *e)
{
    if (t->count)
        FV_TRY(check_alike(r, t, e));
    describe(r, t);
    fv_peaks *found;
    FV_TRY(fv_peaks_create(r, &found, e));
    size_t count = 0;
    while (fv_peaks_at(found, count))
        count++;
    fv_roll_off_row *rows = realloc(t->rows, (t->count + count) * sizeof *rows);
    for (size_t i = 0; rows && i < count; i++)
        rows[t->count++] = row_of(t, fv_recording_settings(r), file, fv_peaks_at(found, i));
    fv_peaks_destroy(found);
    if (!rows)
        return fv_fail_memory(e);
    t->rows = rows;
    return FV_OK;
}

static int by_depth(const void *a, const void *b)
{
    const double first = ((const fv_roll_off_row *)a)->peak.psf.depth,
                 second = ((const fv_roll_off_row *)b)->peak.psf.depth;
    return (first > second) - (first < second);
}

void fv_roll_off_fit(fv_roll_off *t)
{
    qsort(t->rows, t->count, sizeof *t->rows, by_depth);
    const fv_psf *shallowest = &t->rows[0].peak.psf;
    double mean = 0, across = 0, squares = 0;
    for (size_t i = 0; i < t->count; i++)
        mean += t->rows[i].peak.psf.depth / (double)t->count;
    t->down_6db_px = NAN;
    for (fv_roll_off_row *row = t->rows; row < t->rows + t->count; row++) {
        const double depth = row->peak.psf.depth, db = row->peak.psf.peak_db - shallowest->peak_db;
        row->roll_off_db = db;
        across += (depth - mean) * db;
        squares += (depth - mean) * (depth - mean);
        if (db <= -6 && isnan(t->down_6db_px))
            t->down_6db_px =
                depth - (depth - row[-1].peak.psf.depth) * (db + 6) / (db - row[-1].roll_off_db);
    }
    const double span = t->rows[t->count - 1].peak.psf.depth - shallowest->depth;
    t->db_per_px = span > shallowest->width ? across / squares : NAN;
    t->db_per_mm = t->db_per_px * 1000 / t->um_per_px;
    t->down_6db_um = t->down_6db_px * t->um_per_px;
}

void fv_roll_off_clear(fv_roll_off *t)
{
    free(t->rows);
    t->rows = NULL;
    t->count = 0;
}
