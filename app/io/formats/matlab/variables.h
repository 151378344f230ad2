/* Which of a file's named arrays holds the spectra: the one that --variable names, or the only one.
 */
#ifndef FV_IO_FORMATS_MATLAB_VARIABLES_H
#define FV_IO_FORMATS_MATLAB_VARIABLES_H

#include "io/formats/array.h"

#define FV_MAX_VARIABLES 4096 /* that are looked at */
#define FV_MAX_RANK 32

typedef struct fv_variable {
    char name[256]; /* a field of a struct is STRUCT.FIELD, and a member of a group GROUP/MEMBER */
    fv_element element;
    int rank;
    int64_t sizes[FV_MAX_RANK]; /* slowest first */
} fv_variable;

/* Start from {probe}. */
typedef struct fv_variables {
    const fv_probe *probe;
    fv_variable chosen;
    int arrays;
    char list[1024];
} fv_variables;

/* Offer each numeric variable of the file. True if this one is chosen, which happens once. */
bool fv_variables_offer(fv_variables *all, const fv_variable *v);

/* After the last offer: the layout of the chosen one, or a failure that lists them all. */
fv_status fv_variables_settle(const fv_variables *all, fv_array *out, fv_error *e);

#endif
