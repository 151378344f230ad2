#define LANES 4
#include "recon/vector/lines.h"

#include "recon/calibrate/vector_spread.h"

const fv_vector fv_vector_plain = {"128-bit", LANES, transform, forward, spread};
