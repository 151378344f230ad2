#include "cli/psf.h"

#include "cli/cli.h"
#include "cli/plot.h"
#include "core/error.h"

#include <jansson.h>
#include <math.h>
#include <stdio.h>

static const struct {
    const char *key, *name, *text;
} definitions[] = {
    {"px", "px", "one bin of an unpadded FFT; the resampling is band-limited and loses nothing"},
    {"depth", "depth", "the middle of the peak, from zero delay"},
    {"width", "width", "in full, at half the peak's amplitude (-6 dB)"},
    {"peak", "peak", "20 log10 of the amplitude; a fringe of amplitude 1 is 0 dB"},
    {"snr", "SNR", "the peak's power over the mean noise power, from the line's median bin"},
    {"side_lobe", "side lobe", "the highest within 32 px, or 4 widths if more, against the peak"},
    {"roll_off", "roll-off", "the peak against the shallowest one"},
    {"side", "side",
     "of zero delay: the given dispersion's, or opposite if its negative is sharper"},
    {"line_snr", "line SNR", "against the noise that changes from line to line, within 64 px"},
    {"phase_stability", "phase", "the standard deviation of its step from a line to the next"},
    {"sensitivity", "sens.",
     "sensitivity: --attenuator plus the line SNR, or the SNR if there is none"},
};

static void describe_medium(const fv_roll_off *t, char *text, size_t size)
{
    if (isnan(t->um_per_px))
        snprintf(text, size, "not known; --depth-step gives lengths in um");
    else
        snprintf(text, size, "%srefractive index %g, %.4g um a px",
                 t->refractive_index == 1 ? "air, " : "", t->refractive_index, t->um_per_px);
}

static const char *side_of(const fv_peak *p)
{
    return p->opposite ? "opposite" : "given";
}

static void print_if_known(int width, double value)
{
    if (isnan(value))
        printf(" %*s", width, "-");
    else
        printf(" %*.1f", width, value);
}

static void print_row(const fv_roll_off *t, const fv_roll_off_row *row)
{
    const fv_peak *peak = &row->peak;
    const fv_psf *p = &peak->psf;
    printf("%8.2f %9.2f", p->depth, p->width);
    if (!isnan(t->um_per_px))
        printf(" %9.1f %9.2f", row->depth_um, row->width_um);
    printf(" %8.2f %7.1f %13.1f %12.2f", p->peak_db, p->snr_db, p->side_lobe_db, row->roll_off_db);
    print_if_known(12, peak->line_snr_db);
    print_if_known(11, 1000 * peak->phase_stability_rad);
    if (!isnan(t->attenuator_db))
        printf(" %9.1f", row->sensitivity_db);
    printf(" %6d  %-8s  %-10s  %s\n", p->lines, side_of(peak), peak->background, row->file);
}

static void describe_roll_off(const fv_roll_off *t, char *text, size_t size)
{
    const bool um = !isnan(t->um_per_px);
    const int used = snprintf(text, size, "Roll-off %.2f dB per %s",
                              um ? t->db_per_mm : 100 * t->db_per_px, um ? "mm" : "100 px");
    if (!isnan(t->down_6db_px) && (size_t)used < size)
        snprintf(text + used, size - (size_t)used, "; 6 dB down at %.0f %s",
                 um ? t->down_6db_um : t->down_6db_px, um ? "um" : "px");
}

void psf_print(const fv_roll_off *t)
{
    char text[128];
    printf("depth px  width px%s  peak dB  SNR dB  side lobe dB  roll-off dB  line SNR dB  "
           "phase mrad%s  lines  side      background  file\n",
           isnan(t->um_per_px) ? "" : "  depth um  width um",
           isnan(t->attenuator_db) ? "" : "  sens. dB");
    for (size_t row = 0; row < t->count; row++)
        print_row(t, &t->rows[row]);
    if (!isnan(t->db_per_px)) {
        describe_roll_off(t, text, sizeof text);
        printf("\n%s\n", text);
    }
    describe_medium(t, text, sizeof text);
    printf("\n%-10s %s\n%-10s %s\n", "window", t->window, "medium", text);
    for (size_t i = 0; i < FV_COUNT(definitions); i++)
        printf("%-10s %s\n", definitions[i].name, definitions[i].text);
}

static json_t *row_json(const fv_roll_off_row *row)
{
    const fv_peak *peak = &row->peak;
    const fv_psf *p = &peak->psf;
    return json_pack("{so ss si sf so sf so sf sf sf sf ss so so so so}", "file",
                     cli_json_text(row->file), "background", peak->background, "lines", p->lines,
                     "depth_px", p->depth, "depth_um", cli_json_real(row->depth_um), "width_px",
                     p->width, "width_um", cli_json_real(row->width_um), "peak_db", p->peak_db,
                     "snr_db", p->snr_db, "side_lobe_db", p->side_lobe_db, "roll_off_db",
                     row->roll_off_db, "side", side_of(peak), "line_snr_db",
                     cli_json_real(peak->line_snr_db), "phase_stability_rad",
                     cli_json_real(peak->phase_stability_rad), "phase_stability_nm",
                     cli_json_real(row->phase_stability_nm), "sensitivity_db",
                     cli_json_real(row->sensitivity_db));
}

fv_status psf_print_json(const fv_roll_off *t, fv_error *e)
{
    json_t *mirrors = json_array(), *meanings = json_object();
    for (size_t row = 0; row < t->count; row++)
        json_array_append_new(mirrors, row_json(&t->rows[row]));
    for (size_t i = 0; i < FV_COUNT(definitions); i++)
        json_object_set_new(meanings, definitions[i].key, json_string(definitions[i].text));
    json_t *roll_off =
        isnan(t->db_per_px)
            ? json_null()
            : json_pack("{sf so so so}", "db_per_px", t->db_per_px, "db_per_mm",
                        cli_json_real(t->db_per_mm), "down_6db_px", cli_json_real(t->down_6db_px),
                        "down_6db_um", cli_json_real(t->down_6db_um));
    return cli_json_write(json_pack("{so so ss sf so so so}", "mirrors", mirrors, "roll_off",
                                    roll_off, "window", t->window, "refractive_index",
                                    t->refractive_index, "um_per_px", cli_json_real(t->um_per_px),
                                    "attenuator_db", cli_json_real(t->attenuator_db), "definitions",
                                    meanings),
                          NULL, e);
}

static void draw_peaks(const fv_roll_off *t, cli_plot *plot, double unit, double end)
{
    static const uint32_t colours[] = {0x0072b2, 0xd55e00, 0x009e73, 0xcc79a7, 0xe69f00, 0x56b4e9};
    for (size_t row = 0; row < t->count; row++) {
        const float *db = t->rows[row].peak.psf.profile_db;
        const double step = end / FV_PSF_POINTS;
        for (int i = 1; i < FV_PSF_POINTS; i++)
            cli_plot_line(plot, (cli_point){(i - 0.5) * step, db[i - 1]},
                          (cli_point){(i + 0.5) * step, db[i]}, 1,
                          colours[row % FV_COUNT(colours)]);
    }
    cli_point before = {0};
    double labelled = -end;
    for (size_t row = 0; row < t->count; row++) {
        const cli_point top = {t->rows[row].peak.psf.depth * unit, t->rows[row].peak.psf.peak_db};
        cli_plot_line(plot, row ? before : top, top, 1.5, 0x202428);
        cli_plot_line(plot, top, top, 7, 0x202428);
        if (t->count > 1 && top.x - labelled > end / 20) {
            char text[32];
            snprintf(text, sizeof text, "%.1f", t->rows[row].roll_off_db);
            cli_plot_label(plot, top, text);
            labelled = top.x;
        }
        before = top;
    }
}

fv_status psf_plot(const fv_roll_off *t, const char *path, fv_error *e)
{
    const bool um = !isnan(t->um_per_px);
    const double unit = um ? t->um_per_px : 1, end = floor(t->samples / 2.0) * unit;
    double highest = -INFINITY, noise = INFINITY;
    for (const fv_roll_off_row *r = t->rows; r < t->rows + t->count; r++) {
        highest = fmax(highest, r->peak.psf.peak_db);
        noise = fmin(noise, r->peak.psf.peak_db - fmin(r->peak.psf.snr_db, 100));
    }
    char title[128] = "Point-spread function", medium[128], subtitle[300];
    if (!isnan(t->db_per_px))
        describe_roll_off(t, title, sizeof title);
    describe_medium(t, medium, sizeof medium);
    snprintf(subtitle, sizeof subtitle, "Window: %s. Medium: %s.", t->window, medium);
    cli_plot *plot;
    FV_TRY(cli_plot_create(title, subtitle, (cli_axis){um ? "depth, um" : "depth, px", 0, end},
                           (cli_axis){"dB", noise - 5, highest + 0.12 * (highest - noise)}, &plot,
                           e));
    draw_peaks(t, plot, unit, end);
    const fv_status status = cli_plot_write(plot, path, e);
    cli_plot_destroy(plot);
    return status;
}
