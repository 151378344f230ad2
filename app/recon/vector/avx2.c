#define LANES 8
#include "recon/vector/lines.h"

#include "recon/calibrate/vector_spread.h"

const fv_vector fv_vector_avx2 = {"AVX2", LANES, transform, forward, spread};
