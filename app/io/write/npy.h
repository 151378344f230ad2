#ifndef FV_IO_WRITE_NPY_H
#define FV_IO_WRITE_NPY_H

#include "fringeview.h"

#define FV_NPY_HEADER_BYTES 128

/* What precedes an array in C order in a .npy file. `descr` is NumPy's type, such as "<u2". */
void fv_npy_header(unsigned char out[FV_NPY_HEADER_BYTES], const char *descr,
                   const int64_t shape[3]);

#endif
