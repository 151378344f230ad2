#define LANES 8
#include "recon/vector/lines.h"

const fv_vector fv_vector_avx2 = {"AVX2", LANES, transform, forward};
