#define LANES 16
#include "recon/vector/lines.h"

#include "recon/calibrate/vector_spread.h"

const fv_vector fv_vector_avx512 = {"AVX-512", LANES, transform, forward, spread};
