#include "recon/finish.h"

int64_t fv_finish_items(const fv_finish *f, fv_stage stage)
{
    const bool angio = f->output == FV_OUTPUT_ANGIO, flow = angio || f->output == FV_OUTPUT_DOPPLER;
    const int64_t compared_lines = angio ? f->frames * f->lines : 0;
    switch (stage) {
    case FV_STAGE_POSITIONS:
        return f->sinusoidal ? f->lines : 0;
    case FV_STAGE_STRIPES:
        return f->fixed_pattern ? f->frames * f->bins : 0;
    case FV_STAGE_ROW_POWER:
        return flow ? f->frames * f->bins : 0;
    case FV_STAGE_NOISE:
        return flow ? f->frames : 0;
    case FV_STAGE_CORRELATE:
        return compared_lines * FV_TRIAL_SHIFTS;
    case FV_STAGE_SHIFT:
    case FV_STAGE_PHASE:
        return compared_lines;
    case FV_STAGE_ALIGN:
        return compared_lines * f->bins;
    default:
        return f->frames / f->frames_per_image * (f->lines / f->average_lines) * f->depth;
    }
}

fv_finish fv_finish_for(const fv_finish *planned, const fv_job *job)
{
    fv_finish f = *planned;
    f.first_frame = job->first_frame;
    f.frames = job->images * f.frames_per_image;
    f.order = job->order;
    f.image = job->image;
    return f;
}

static void *take(char *workspace, size_t *used, int64_t count, size_t size)
{
    char *start = workspace ? workspace + *used : NULL;
    *used += ((size_t)count * size + 255) / 256 * 256;
    return start;
}

size_t fv_finish_lay_out(fv_finish *f, void *workspace)
{
    size_t used = 0;
    f->z = take(workspace, &used, f->frames * f->lines * f->bins, sizeof *f->z);
    f->positions = take(workspace, &used, fv_finish_items(f, FV_STAGE_POSITIONS), sizeof(double));
    f->row_power = take(workspace, &used, fv_finish_items(f, FV_STAGE_ROW_POWER), sizeof(float));
    f->noise = take(workspace, &used, fv_finish_items(f, FV_STAGE_NOISE), sizeof(float));
    f->correlation = take(workspace, &used, fv_finish_items(f, FV_STAGE_CORRELATE), sizeof(float));
    f->motion = take(workspace, &used, fv_finish_items(f, FV_STAGE_SHIFT), sizeof *f->motion);
    f->aligned = take(workspace, &used, fv_finish_items(f, FV_STAGE_ALIGN), sizeof *f->aligned);
    return used;
}
