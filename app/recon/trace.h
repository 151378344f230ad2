/* What a plan does to a frame in host memory, for plots and for advice. */
#ifndef FV_RECON_TRACE_H
#define FV_RECON_TRACE_H

#include "recon/plan.h"

fv_status fv_plan_trace(const fv_plan *p, const void *raw, int line, const fv_trace *out,
                        fv_error *e);
fv_status fv_plan_advise(const fv_plan *p, const void *raw, fv_error *e);

#endif
