/* What a format must do for the writer, and what the writer does for a format. */
#ifndef FV_IO_WRITE_FORMAT_H
#define FV_IO_WRITE_FORMAT_H

#include "core/platform.h"
#include "io/inputs.h"
#include "io/write/painter.h"
#include "io/writer.h"
#include "settings/frames.h"
#include "settings/quantities.h"
#include "settings/settings.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the formats write memory as it is");

#define FV_MAX_HEADER_BYTES 1024

typedef struct fv_format {
    const char *name;
    bool holds_complex;

    /* A format that is a header and then the images says how long the header is, and fills in
     * those bytes, which start as zeros, once the number of images is known. */
    size_t header_bytes;
    void (*fill_header)(const fv_writer *w, unsigned char *header);

    /* Each may be NULL. Without `append`, images go to the file as they are. */
    fv_status (*start)(fv_writer *w, fv_error *e);
    fv_status (*append)(fv_writer *w, const float *image, fv_error *e);
    fv_status (*finish)(fv_writer *w, fv_error *e);
    fv_status (*commit)(fv_writer *w, fv_error *e); /* names a file that is not among `files` */
    void (*committed)(const fv_writer *w);          /* once the files have their names */
    void (*destroy)(fv_writer *w);
} fv_format;

struct fv_writer {
    const fv_format *format;
    char path[FV_PATH_MAX];
    fv_image_info image;
    int64_t announced, written; /* images */
    const fv_recording *from;
    fv_inputs *inputs;
    bool keeps_settings; /* PATH.settings.ini is an input */
    bool was_given_range;
    fv_settings *settings; /* a copy, to which a format adds what it chose */
    fv_draft **files;      /* that will appear together; a format with a header has the first */
    size_t file_count;
    fv_painter *painter; /* of a format that holds pictures; freed with the writer */
    void *scratch;       /* the format's; freed with the writer */
    void *state;         /* the format's */
};

extern const fv_format fv_format_npy, fv_format_tiff, fv_format_png, fv_format_nifti,
    fv_format_movie;
const fv_format *fv_format_mat(const fv_image_info *image, int64_t images);

/* Starts one more file of the output, unless it would replace an input. The writer owns it. */
fv_status fv_writer_add_file(fv_writer *w, const char *path, fv_draft **out, fv_error *e);

#endif
