/* Self-calibration from start to end: pick lines, search, and judge. */
#include "fringeview.h"

#include "calibrate/explain.h"
#include "calibrate/judge.h"
#include "calibrate/result.h"
#include "calibrate/search.h"
#include "calibrate/zones.h"
#include "settings/settings.h"

#include <stdlib.h>

#define LEAST_FALL 0.001 /* of the spread, for a result to differ from what was given */
#define FOLDED_SHARE                                                                               \
    0.1                    /* of the energy in the slowest fringes, above which some may be folded \
                            */
#define FOLDING_D2 240.0   /* the dispersion, of either sign, that is then tried */
#define CLEARLY 1.1        /* the ratio by which that must win */
#define STILL_DOMINATES 10 /* the energy that all lines share, over the rest, in a still sample */

typedef struct task {
    const fv_plan *plan;
    const void *raw;
    int64_t frames;
    fv_progress_fn *progress;
    void *user;
    fv_calibration *report;
    fv_settings *result;          /* NULL unless it is better */
    const fv_scorer_ops *backend; /* NULL until one is chosen */
    int searches, searches_done;
    bool rests_on_one_zone; /* which makes ambiguous a result that the search was sure of */
} task;

typedef struct solution {
    fv_found found;
    fv_settings *settings;
    fv_judgement judgement;
} solution;

static bool tell_progress(void *user, int64_t done, int64_t total)
{
    const task *t = user;
    return t->progress(t->user, t->searches_done * total + done, t->searches * total);
}

/* A k-clock has resampled the lines already. */
static bool gives_curve(const fv_settings *s)
{
    size_t count;
    if (fv_settings_given(s, "resample"))
        return fv_settings_curve(s, "resample", &count) != NULL;
    for (size_t i = 0; i < fv_option_count(); i++)
        if (fv_option_resamples(fv_option_at(i)) && fv_settings_given(s, fv_option_at(i)->key))
            return true;
    return fv_settings_given(s, "kclock");
}

/* The search should not see the artefacts of a cheaper interpolation. */
static fv_status finest_tables(const fv_settings *settings, int samples, fv_tables **out,
                               fv_error *e)
{
    fv_settings *s;
    FV_TRY(fv_settings_copy(settings, &s, e));
    fv_status status = fv_settings_set(s, "interpolation", "sinc", e);
    if (status == FV_OK)
        status = fv_tables_create(samples, s, out, e);
    fv_settings_destroy(s);
    return status;
}

static fv_status adopt(const task *t, const fv_fringes *f, solution *s, fv_error *e)
{
    double dispersion[2], *chirp = calloc((size_t)f->samples, sizeof *chirp);
    if (!chirp)
        return fv_fail_memory(e);
    for (int i = 1; i < f->samples; i++)
        chirp[i] = fv_guess_chirp(f, &s->found.guess, i);
    fv_guess_dispersion(f, &s->found.guess, dispersion);
    const fv_status status =
        fv_settings_calibrated(t->plan->settings, t->report->fitted_resampling ? chirp : NULL,
                               f->samples, dispersion, &s->settings, e);
    free(chirp);
    return status;
}

/* The caller destroys out->settings, whatever the status. */
static fv_status solve(task *t, const fv_picked *picked, double parting_d2, solution *out,
                       fv_error *e)
{
    const bool curve = t->report->fitted_resampling;
    const fv_numbers given = fv_settings_numbers(t->plan->settings, "dispersion");
    fv_tables *tables = NULL;
    fv_fringes fringes;
    *out = (solution){0};
    if (!curve)
        FV_TRY(finest_tables(t->plan->settings, picked->samples, &tables, e));
    fv_status status = fv_fringes_create(picked, tables, parting_d2, &fringes, e);
    if (!t->searches_done)
        t->searches = fringes.near_zero > FOLDED_SHARE ? 3 : 1;
    fv_objective *o = NULL;
    if (status == FV_OK)
        status = fv_objective_create(&fringes, t->plan->settings, &t->backend, &o, e);
    if (status == FV_OK) {
        t->report->backend = o->ops->backend;
        o->progress = t->progress ? tell_progress : NULL;
        o->user = t;
        status = fv_search(o, curve, given.at, &out->found, e);
    }
    if (status == FV_OK)
        status = adopt(t, &fringes, out, e);
    t->searches_done++;
    fv_objective_destroy(o);
    fv_fringes_destroy(&fringes);
    fv_tables_destroy(tables);
    FV_TRY(status);
    return fv_judge(picked, t->plan->settings, out->settings, &out->judgement, e);
}

/* Fringes that reach zero frequency may have been folded there by a strong dispersion. */
static fv_status try_unfolding(task *t, const fv_picked *picked, solution *best, fv_error *e)
{
    fv_status status = FV_OK;
    for (int sign = -1; sign <= 1 && status == FV_OK; sign += 2) {
        solution other;
        status = solve(t, picked, sign * FOLDING_D2, &other, e);
        const bool better = status == FV_OK &&
                            other.judgement.after > CLEARLY * best->judgement.after &&
                            other.judgement.strength > CLEARLY * best->judgement.strength;
        fv_settings_destroy(better ? best->settings : other.settings);
        if (better)
            *best = other;
    }
    return status;
}

static void give_verdict(const fv_picked *picked, const solution *s, fv_calibration *r)
{
    const fv_judgement *j = &s->judgement;
    r->fitted_lines = picked->fitted;
    r->judged_lines = picked->count - picked->fitted;
    r->sharpness_before = r->sharpness_after = j->before;
    r->verdict = j->has_signal ? FV_VERDICT_KEPT : FV_VERDICT_NO_SIGNAL;
    /* Interpolation damps deep noise, so any curve seems sharper than none. The spread is not
     * fooled by that. */
    if (!j->has_signal || !j->sharper || !(s->found.fall > LEAST_FALL))
        return;
    r->sharpness_after = j->after;
    r->uncertainty_samples = s->found.uncertainty_samples;
    r->verdict =
        r->uncertainty_samples <= FV_SURE_SAMPLES ? FV_VERDICT_CALIBRATED : FV_VERDICT_AMBIGUOUS;
}

static fv_status check_zones(task *t, const fv_picked *picked, const solution *s, fv_error *e)
{
    fv_tables *tables;
    fv_doubts doubts = {0};
    FV_TRY(finest_tables(s->settings, picked->samples, &tables, e));
    const fv_status status = fv_doubt_by_zones(picked, tables, &doubts, e);
    fv_tables_destroy(tables);
    const double doubt = fmax(doubts.without_a_zone, doubts.by_extent);
    t->report->uncertainty_samples = fmax(t->report->uncertainty_samples, doubt);
    t->rests_on_one_zone = doubts.without_a_zone > FV_SURE_SAMPLES;
    if (doubt > FV_SURE_SAMPLES)
        t->report->verdict = FV_VERDICT_AMBIGUOUS;
    return status;
}

static fv_status fit_and_judge(task *t, const fv_picked *picked, fv_error *e)
{
    solution best;
    t->searches_done = 0;
    fv_status status = solve(t, picked, 0, &best, e);
    if (status == FV_OK && t->searches > 1)
        status = try_unfolding(t, picked, &best, e);
    if (status == FV_OK)
        give_verdict(picked, &best, t->report);
    if (status == FV_OK && t->report->verdict == FV_VERDICT_CALIBRATED &&
        t->report->fitted_resampling)
        status = check_zones(t, picked, &best, e);
    if (status == FV_OK && t->report->verdict <= FV_VERDICT_AMBIGUOUS)
        t->result = best.settings;
    else
        fv_settings_destroy(best.settings);
    return status;
}

static fv_status attempt(task *t, bool keep_still, double *still_ratio, fv_error *e)
{
    fv_picked picked;
    fv_status status = fv_pick_lines(t->plan, t->raw, t->frames, keep_still, &picked, e);
    if (status == FV_OK && picked.count)
        status = fit_and_judge(t, &picked, e);
    *still_ratio = picked.still_ratio;
    free(picked.lines);
    return status;
}

/* What is the same in every line is taken for stripes, unless there is nothing else and the
 * background in force leaves it in the picture: then it is a still sample. */
static fv_status run(task *t, fv_error *e)
{
    double still_ratio;
    if (t->plan->shape.samples < FV_FEWEST_TO_CALIBRATE)
        return FV_OK;
    FV_TRY(attempt(t, false, &still_ratio, e));
    if (t->report->verdict == FV_VERDICT_NO_SIGNAL && !fv_erases_still(t->plan) &&
        still_ratio > STILL_DOMINATES)
        return attempt(t, true, &still_ratio, e);
    return FV_OK;
}

fv_status fv_calibrate(const fv_shape *shape, const void *raw, int64_t frames,
                       const fv_settings *settings, fv_progress_fn *progress, void *user,
                       fv_settings **out, fv_calibration *report, fv_error *e)
{
    if (!out || !report || !raw)
        return fv_fail(e, FV_ERR_ARG, "%s is NULL", !out ? "out" : raw ? "report" : "raw");
    *out = NULL;
    if (frames < 1 || frames > FV_MAX_FRAMES)
        return fv_fail(e, FV_ERR_ARG, "frames is %lld; expected 1 to %d", (long long)frames,
                       FV_MAX_FRAMES);
    fv_plan *plan;
    FV_TRY(fv_plan_create(shape, settings, &plan, e));
    *report = (fv_calibration){FV_VERDICT_NO_SIGNAL, .fitted_resampling = !gives_curve(settings)};
    task t = {plan, raw, frames, progress, user, report};
    fv_status status = (uintptr_t)raw % fv_type_bytes(shape->type)
                           ? fv_fail(e, FV_ERR_ARG, "raw is not aligned to the size of its values")
                           : run(&t, e);
    const fv_settings *best = t.result ? t.result : settings;
    if (status == FV_OK)
        status =
            fv_settings_figures(best, shape->samples, &report->bend_samples, report->dispersion, e);
    if (status == FV_OK)
        status = fv_settings_copy(best, out, e);
    if (status == FV_OK)
        fv_explain(report, plan, t.rests_on_one_zone);
    fv_settings_destroy(t.result);
    fv_plan_destroy(plan);
    return status;
}

fv_status fv_calibrate_recording(fv_recording *r, fv_progress_fn *progress, void *user,
                                 fv_settings **out, fv_calibration *report, fv_error *e)
{
    if (!r || !out)
        return fv_fail(e, FV_ERR_ARG, "the recording or out is NULL");
    *out = NULL;
    const fv_info *info = fv_recording_info(r);
    const int wanted = fv_frames_to_pick(&info->shape, info->frames);
    const size_t bytes = fv_frame_bytes(&info->shape);
    char *raw = malloc((size_t)wanted * bytes);
    if (!raw)
        return fv_fail_memory(e);
    int frames = 0;
    fv_status status = FV_OK;
    /* A damaged frame is left out, unless all are. */
    for (int i = 0; i < wanted && (status == FV_OK || status == FV_ERR_FRAME); i++) {
        status = fv_recording_read(r, fv_spread_index(i, wanted, info->frames), 1,
                                   raw + (size_t)frames * bytes, e);
        frames += status == FV_OK;
    }
    if (status == FV_OK || (status == FV_ERR_FRAME && frames))
        status = fv_calibrate(&info->shape, raw, frames, fv_recording_settings(r), progress, user,
                              out, report, e);
    free(raw);
    return status;
}
