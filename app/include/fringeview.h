/* libfringeview: reads raw optical coherence tomography data and reconstructs it.
 *
 * A line is one spectrum of `samples` values, a frame is `lines` of them, and a recording is
 * `frames` frames. Everything counts from 0.
 *
 * A call that can fail returns an fv_status and, unless that is FV_OK, describes the failure in
 * its last argument, which may be NULL. The library never prints or exits. Every destroy call
 * accepts NULL. Separate objects are independent; one object is for one thread at a time, unless
 * its calls say otherwise. Text is UTF-8.
 *
 * What is released here stays: a struct keeps its fields and its size, an enum its numbers, and a
 * choice the order of its words. A new struct is opaque, or starts with its own size. */
#ifndef FRINGEVIEW_H
#define FRINGEVIEW_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#ifdef __GNUC__
#pragma GCC visibility push(default)
#endif

const char *fv_version(void);

/* ---- Errors and notices ---------------------------------------------------------------------- */

typedef enum fv_status {
    FV_OK = 0,
    FV_ERR_ARG = 1,         /* a wrong argument, key or value: the caller's mistake */
    FV_ERR_FILE = 2,        /* a file cannot be opened, read or written */
    FV_ERR_DATA = 3,        /* a file's content is wrong, or does not fit the settings */
    FV_ERR_FRAME = 4,       /* one frame is missing or damaged; the others may be fine */
    FV_ERR_UNAVAILABLE = 5, /* this machine or build lacks what was asked for */
    FV_ERR_DEVICE = 6,      /* CUDA, cuFFT or GL failed */
    FV_ERR_MEMORY = 7,
    FV_ERR_CANCELLED = 8
} fv_status;

typedef struct fv_error {
    char message[2048]; /* names the file, the cause and the remedy */
} fv_error;

/* Receives a remark for the user, such as a fall-back or a guess. Any thread may call it. */
typedef void fv_notice_fn(void *user, const char *message);

/* Receives the progress of a long job, from one thread at a time. Return false to cancel. */
typedef bool fv_progress_fn(void *user, int64_t done, int64_t total);

/* ---- Frames in memory ------------------------------------------------------------------------ */

#define FV_MIN_SAMPLES 16
#define FV_MAX_SAMPLES 65536
#define FV_MAX_FFT_SIZE 262144
#define FV_MAX_LINES 1048576
#define FV_MAX_FRAMES 16777216
#define FV_MAX_FRAME_SAMPLES 268435456 /* samples x lines, background lines included */

typedef enum fv_type {
    FV_U8 = 0,
    FV_U16 = 1,
    FV_I16 = 2,
    FV_U32 = 3,
    FV_I32 = 4,
    FV_F32 = 5,
    FV_F64 = 6,
    FV_MONO12P = 7, /* the packed types occur in files only, and are read as FV_U16 */
    FV_MONO12PACKED = 8,
    FV_I8 = 9 /* in files only, and read as FV_I16 */
} fv_type;

/* A frame in memory is `background_lines` lines and then `lines` lines, with no gaps, in the
 * host's byte order. Frames follow each other with no gaps. */
typedef struct fv_shape {
    int samples;
    int lines;
    int background_lines;
    fv_type type;
} fv_shape;

const char *fv_type_name(fv_type type);
size_t fv_type_bytes(fv_type type); /* of one sample in memory */
size_t fv_frame_bytes(const fv_shape *shape);

/* ---- Settings -------------------------------------------------------------------------------- */

/* One table of options gives the flags, the keys of a settings file and Python's keywords. */
typedef enum fv_option_kind {
    FV_OPTION_FLAG = 0,    /* true or false */
    FV_OPTION_INTEGER = 1, /* from min to max */
    FV_OPTION_REAL = 2,    /* from min to max */
    FV_OPTION_CHOICE = 3,  /* one of the words of `value`, which | separates */
    FV_OPTION_SPAN = 4,    /* A:B, whole numbers, B excluded; either may be left out */
    FV_OPTION_PAIR = 5,    /* LO:HI, real numbers, LO below HI */
    FV_OPTION_LIST = 6,    /* min to max real numbers, which commas separate */
    FV_OPTION_TEXT = 7,
    FV_OPTION_CURVE =
        8 /* one value for each sample, from a file; or another form that `value` shows */
} fv_option_kind;

typedef enum fv_option_group {
    FV_GROUP_LAYOUT = 1 << 0,   /* how bytes become frames */
    FV_GROUP_RECON = 1 << 1,    /* how a line becomes depths */
    FV_GROUP_SCAN = 1 << 2,     /* how lines become an image */
    FV_GROUP_PHYSICAL = 1 << 3, /* spacing, wavelength and rate */
    FV_GROUP_EXPORT = 1 << 4,
    FV_GROUP_COMPUTE = 1 << 5, /* belongs to a machine, so it is not saved */
    FV_GROUP_PICTURE = 1 << 6, /* how values are drawn, in the viewer and in exported pictures */
    FV_GROUP_VIEWS = 1 << 7    /* what the viewer shows */
} fv_option_group;

// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): in the order that a row reads best
typedef struct fv_option {
    const char *key;
    fv_option_kind kind;
    const char *value; /* what follows the flag, as help shows it */
    const char *help;
    double min, max;
    const char *fallback; /* the default as text; NULL if there is none or the data decides it */
    fv_option_group group;
} fv_option;

/* The numbers in an option's text: 0 or 1 for a flag, the word's index for a choice. The end of a
 * span that was left out is infinity. */
typedef struct fv_numbers {
    int count;
    double at[4];
} fv_numbers;

const fv_option *fv_option_at(size_t index);      /* NULL past the last one */
const fv_option *fv_option_find(const char *key); /* NULL if there is none */
fv_status fv_option_parse(const fv_option *option, const char *text, fv_numbers *out, fv_error *e);

/* How unlike two keys are, in single-letter edits, for suggesting the one that was meant. */
int fv_key_distance(const char *a, const char *b);

/* Values by key. Each key is either given, or has its default. */
typedef struct fv_settings fv_settings;

fv_status fv_settings_create(fv_settings **out, fv_error *e);
fv_status fv_settings_copy(const fv_settings *s, fv_settings **out, fv_error *e);
void fv_settings_destroy(fv_settings *s);

/* Copies of s, and the objects created from them, send their notices here too. */
void fv_settings_on_notice(fv_settings *s, fv_notice_fn *notice, void *user);

/* Takes the text as typed after the flag, and reads a curve's file at once. A failure changes
 * nothing. resample, resample-poly, chirp and wavelengths exclude each other: giving a second one
 * is an error. The key KEY-for states what the value of KEY holds for (docs/settings.md). A
 * background's file of frames is read again in the layout of a recording that opens with it. */
fv_status fv_settings_set(fv_settings *s, const char *key, const char *text, fv_error *e);
fv_status fv_settings_set_numbers(fv_settings *s, const char *key, const double *numbers, int count,
                                  fv_error *e);
fv_status fv_settings_set_curve(fv_settings *s, const char *key, const double *values, size_t count,
                                fv_error *e);
void fv_settings_unset(fv_settings *s, const char *key);

/* Copies every given key of `over` into s. Its source of resampling replaces that of s. The
 * calibration of s keeps its meaning under a crop or k-clock of `over`. */
fv_status fv_settings_merge(fv_settings *s, const fv_settings *over, fv_error *e);

bool fv_settings_given(const fv_settings *s, const char *key);

/* The value in force. Text is in the form that fv_settings_set takes; for a curve it is where the
 * curve came from. With no value, they give "", no numbers, 0 and NULL.
 * Lifetime: text and curve are borrowed from s until that key changes. */
const char *fv_settings_text(const fv_settings *s, const char *key);
fv_numbers fv_settings_numbers(const fv_settings *s, const char *key);
double fv_settings_number(const fv_settings *s, const char *key);
const double *fv_settings_curve(const fv_settings *s, const char *key, size_t *count);

/* Merges a settings file into s: ours or OCTproZ's. */
fv_status fv_settings_load(fv_settings *s, const char *path, fv_error *e);

/* Writes every key in force, curves included, less those of FV_GROUP_COMPUTE. `comment`, which may
 * be NULL or have several lines, heads the file. */
fv_status fv_settings_save(const fv_settings *s, const char *path, const char *comment,
                           fv_error *e);

/* fv_settings_save without the defaults: for a file, such as a calibration, that must leave the
 * other settings of a recording as they are. */
fv_status fv_settings_save_given(const fv_settings *s, const char *path, const char *comment,
                                 fv_error *e);

typedef enum fv_subject {
    FV_SUBJECT_STORAGE = 0,    /* the file: sizes, type, headers, channels */
    FV_SUBJECT_INSTRUMENT = 1, /* resampling, dispersion, background, depth step, wavelength */
    FV_SUBJECT_SCAN = 2,       /* the recording: steps across, line rate, repeats */
    FV_SUBJECT_RECIPE = 3,     /* the user's choice of crops, window, stages and output */
    FV_SUBJECT_DISPLAY = 4
} fv_subject;

fv_subject fv_option_subject(const fv_option *option);

/* Makes s fit for other recordings of the instrument: it takes out the scan's facts, and ties the
 * calibration to the samples that it describes now, whatever crop follows. */
void fv_settings_leave_scan(fv_settings *s);

/* ---- Recordings ------------------------------------------------------------------------------ */

typedef struct fv_recording fv_recording;

typedef enum fv_guessed {
    FV_GUESSED_SAMPLES = 1 << 0,
    FV_GUESSED_LINES = 1 << 1,
    FV_GUESSED_TYPE = 1 << 2,
    FV_GUESSED_BYTE_ORDER = 1 << 3,
    FV_GUESSED_HEADER = 1 << 4
} fv_guessed;

typedef struct fv_info {
    const char *name; /* the first path, as given */
    const char *format;
    int64_t frames;
    fv_shape shape; /* of what fv_recording_read delivers */
    fv_type stored_type;
    unsigned guessed; /* fv_guessed bits */
} fv_info;

/* Opens files or folders as one recording. `settings` override what the files say. */
fv_status fv_recording_open(const char *const *paths, size_t count, const fv_settings *settings,
                            fv_recording **out, fv_error *e);

/* Frames in host memory as a recording, with the settings' shift, channel, crops, k-clock and
 * averaging of spectra applied. The shape's `samples` counts the values of all channels.
 * Lifetime: `raw` is borrowed until the recording is destroyed. */
fv_status fv_memory_open(const fv_shape *shape, const void *raw, int64_t frames,
                         const fv_settings *settings, fv_recording **out, fv_error *e);

/* The built-in simulated sample, as a recording. */
fv_status fv_phantom_open(const fv_settings *settings, fv_recording **out, fv_error *e);

void fv_recording_destroy(fv_recording *r);

/* Lifetime: both are borrowed from r. The settings are the ones to reconstruct with: what the
 * files say, under what fv_recording_open was given, with the delivered lines' calibration. */
const fv_info *fv_recording_info(const fv_recording *r);
const fv_settings *fv_recording_settings(const fv_recording *r);

/* Reads `frames` frames from `first` on into raw, which holds that many times fv_frame_bytes.
 * Threads: any number at once. */
fv_status fv_recording_read(fv_recording *r, int64_t first, int64_t frames, void *raw, fv_error *e);

/* Fails if writing to `path` would replace a file that r or its settings were read from. */
fv_status fv_recording_check_output(const fv_recording *r, const char *path, fv_error *e);

/* The depth of one unpadded bin in air, in micrometres, for r's frames: as given, or else from the
 * wavelengths. 0 if it is not known. */
double fv_recording_depth_step(const fv_recording *r);

/* The settings of a file or a stream that holds r's frames as fv_recording_read delivers them:
 * their layout, with the calibration, the spacing and the rate after every crop and average. The
 * caller destroys *out. */
fv_status fv_recording_describe(const fv_recording *r, fv_settings **out, fv_error *e);

/* Fails as a reconstruction would if a curve does not fit the recording: its length is another, or
 * a chirp turns back. It reads no frame. */
fv_status fv_recording_check_curves(const fv_recording *r, fv_error *e);

/* ---- The state of the raw signal ------------------------------------------------------------- */

typedef struct fv_signal {
    int64_t junk_lines;      /* not finite, saturated or empty */
    int64_t clipped_samples; /* at the converter's full scale, outside junk lines */
    double full_scale;       /* that value; 0 if the frame does not reach it */
} fv_signal;

/* Examines the lines of one frame in host memory. */
fv_signal fv_frame_signal(const fv_shape *shape, const void *raw);

/* The mean spectrum of the frame's lines, less the junk ones: `samples` values. */
void fv_frame_mean(const fv_shape *shape, const void *raw, double *mean);

/* ---- Reconstruction -------------------------------------------------------------------------- */

typedef struct fv_recon fv_recon;

typedef enum fv_backend { FV_BACKEND_CPU = 0, FV_BACKEND_CUDA = 1 } fv_backend;

typedef enum fv_output {
    FV_OUTPUT_DB = 0,
    FV_OUTPUT_AMPLITUDE = 1,
    FV_OUTPUT_COMPLEX = 2, /* two floats a pixel */
    FV_OUTPUT_DOPPLER = 3,
    FV_OUTPUT_ANGIO = 4,
    FV_OUTPUT_PHASE = 5, /* from here on, a pixel with too little signal is NaN */
    FV_OUTPUT_DISPLACEMENT = 6,
    FV_OUTPUT_ATTENUATION = 7,
    FV_OUTPUT_VARIANCE = 8,
    FV_OUTPUT_STRAIN = 9,
    FV_OUTPUT_RETARDANCE = 10, /* these three need a recording of two channels */
    FV_OUTPUT_AXIS = 11,
    FV_OUTPUT_DOPU = 12
} fv_output;

#define FV_FLOOR_DB (-200.0f)

/* What a reconstructor makes. */
typedef struct fv_image_info {
    int depth;
    int lines;
    int first_depth; /* the FFT bin of row 0 */
    int fft_size;
    int frames_per_image; /* raw frames that make one image: 1 but for averages and repeats */
    fv_output output;
    size_t bytes;     /* of one image */
    const char *unit; /* such as "dB", "rad" or "mm/s"; "" for none */
    /* Between neighbouring pixels and images, in the medium; 0 where it is not known. */
    double depth_step_um, line_step_um, frame_step_um;
} fv_image_info;

typedef enum fv_order {
    FV_ORDER_ROWS = 0, /* (images, depth, lines), as pictures and exported arrays are */
    FV_ORDER_LINES = 1 /* (images, lines, depth), which is faster on the GPU */
} fv_order;

typedef struct fv_job {
    const void *raw; /* images x frames_per_image frames */
    float *image;    /* images x fv_image_info.bytes */
    int64_t images;
    int64_t first_frame; /* raw's place in its recording, which tells `flip` the odd frames */
    fv_order order;
    bool raw_on_device, image_on_device; /* CUDA back end only */
    bool on_screen;                      /* with fft = auto, use cuFFT and not the fused kernel */
    void *stream;                        /* a cudaStream_t; NULL is CUDA's default stream */
} fv_job;

/* The CUDA back end uses the calling thread's current device, and its primary context. */
fv_status fv_recon_create(const fv_shape *shape, const fv_settings *settings, fv_recon **out,
                          fv_error *e);
void fv_recon_destroy(fv_recon *r);

/* Changes the settings but not the back end. A failure leaves the old ones in force. It makes no
 * plan and allocates nothing on the device unless a size changes or a new stage is needed. */
fv_status fv_recon_update(fv_recon *r, const fv_settings *settings, fv_error *e);

/* With both pointers on the device, this only queues work on job->stream, and allocates nothing
 * after the first job of a size. Otherwise it returns when the host's memory is done with. Jobs of
 * one reconstructor run in the order given, whatever their streams.
 *
 * Each job is one volume. With `enface`, an image has one depth for each map, and is a row of each.
 * With `stripes-from`, the stripes are those of the last job that held those frames. */
fv_status fv_recon_process(fv_recon *r, const fv_job *job, fv_error *e);

/* What `frames`, `volume-frames` and `enface` make of a recording. Set `size` to its sizeof. */
typedef struct fv_selection {
    size_t size;
    int64_t first_frame; /* of image 0 */
    int64_t images;
    int64_t volume_images; /* the last volume may have fewer, unless `as_maps` */
    bool as_maps;          /* each depth of an image is a row of one of its volume's en face maps */
} fv_selection;

/* For a recording of `frames` frames. What is left out, or split, gets a notice. */
fv_status fv_recon_select(const fv_recon *r, int64_t frames, fv_selection *out, fv_error *e);

/* Some images of a selection. Set `size` to its sizeof. */
typedef struct fv_task {
    size_t size;
    fv_recording *recording;  /* with the image on the host; or NULL, and then: */
    int64_t frames;           /* of all that job.raw holds, from frame 0 on */
    int64_t first;            /* image */
    fv_job job;               /* but for its first_frame */
    fv_progress_fn *progress; /* may be NULL */
    void *user;
} fv_task;

/* Gives the values that fv_export writes, however the selection is shared out among tasks: unlike a
 * job, a task sees the frames around its own. It returns when fv_recon_process would.
 *
 * With CUDA, a recording's k-clock is followed on the device, and the call waits for that. With
 * job.raw_on_device, such a recording is not read: it only describes its stored frames, which all
 * lie at job.raw, and the image may then be on the device too. */
fv_status fv_recon_fill(fv_recon *r, const fv_selection *among, const fv_task *task, fv_error *e);

/* Lifetime: borrowed from r until its next update. */
const fv_image_info *fv_recon_image_info(const fv_recon *r);
fv_backend fv_recon_backend(const fv_recon *r);
const char *fv_recon_fft(const fv_recon *r); /* of the last job: "cufft", "fused" or "cpu" */
const char *
fv_recon_background(const fv_recon *r); /* in force: recorded, mean, rolling, none, median, file */

/* One line's way through the first stages, for plots. Each array takes `samples` values. */
typedef struct fv_trace {
    double *spectrum;
    double *background;
    double *fringe; /* after the subtraction and the resampling, before the window */
} fv_trace;

/* `raw` is one frame in host memory, whatever the back end. */
fv_status fv_recon_trace(const fv_recon *r, const void *raw, int line, const fv_trace *out,
                         fv_error *e);

/* Sends a notice if the settings harm this frame, which is in host memory: when the mean
 * background erases most of its fringe. */
fv_status fv_recon_advise(const fv_recon *r, const void *raw, fv_error *e);

/* Host memory that `backend` reads and writes fastest: pinned, for CUDA. */
fv_status fv_buffer_create(fv_backend backend, size_t bytes, void **out, fv_error *e);
void fv_buffer_destroy(fv_backend backend, void *buffer);

/* ---- CUDA devices ---------------------------------------------------------------------------- */

typedef struct fv_cuda_info {
    int driver_version, runtime_version; /* 1000 x major + 10 x minor; 0 for none */
    int devices;
    const char *architectures; /* that this build has code for; "" if built without CUDA */
} fv_cuda_info;

typedef struct fv_device_info {
    char name[256];
    int capability; /* 10 x major + minor */
    size_t memory_bytes;
} fv_device_info;

/* Always fills `out`. FV_ERR_UNAVAILABLE gives the cause and the cure. Creates no context. */
fv_status fv_cuda_query(fv_cuda_info *out, fv_error *e);

/* Makes `device` current and checks that our kernels load on it; if they do not, still fills
 * `out` and gives FV_ERR_UNAVAILABLE with the cause and the cure. */
fv_status fv_cuda_select(int device, fv_device_info *out, fv_error *e);

/* ---- Writing --------------------------------------------------------------------------------- */

/* Reconstructs r into `path`, whose ending picks the format, and writes PATH.settings.ini. Memory
 * is bounded, and the output appears whole or not at all. `settings` is NULL for those of r, or a
 * changed copy of them. `progress` may be NULL. */
fv_status fv_export(fv_recording *r, const fv_settings *settings, const char *path,
                    fv_progress_fn *progress, void *user, fv_error *e);

/* Writes 8-bit pixels, top row first: 1 channel for grey, 3 for RGB. */
fv_status fv_png_write(const char *path, const uint8_t *pixels, int width, int height, int channels,
                       fv_error *e);

/* A display range {black, white} that suits these values of `output`, whatever their units. */
void fv_auto_range(const float *values, size_t count, fv_output output, double range[2]);

/* How many rows at the top of an image to keep from fv_auto_range. What is left of the background
 * lies there, and can outshine any sample. */
int fv_dc_rows(const fv_image_info *image);

/* ---- Self-calibration ------------------------------------------------------------------------ */

typedef enum fv_verdict {
    FV_VERDICT_CALIBRATED = 0, /* sharper, and the data fixes all that was fitted */
    FV_VERDICT_AMBIGUOUS = 1,  /* sharper, but the data cannot tell resampling from dispersion */
    FV_VERDICT_KEPT = 2,       /* unchanged: nothing was sharper than what was given */
    FV_VERDICT_NO_SIGNAL = 3   /* unchanged: there is nothing to sharpen */
} fv_verdict;

const char *fv_verdict_name(fv_verdict verdict); /* calibrated, ambiguous, kept or no-signal */

typedef struct fv_calibration {
    fv_verdict verdict;
    bool fitted_resampling; /* false if the given curve was kept and only dispersion was sought */
    fv_backend backend;     /* that scored the candidates */
    int fitted_lines, judged_lines;
    double sharpness_before, sharpness_after; /* on the judged lines, which were not fitted */
    double dispersion[2];                     /* d2 and d3 of the result, in radians */
    double bend_samples;        /* the resulting curve's largest distance from a straight line */
    double uncertainty_samples; /* how far the data lets a fitted curve move; else 0 */
    char summary[512];          /* the verdict and these figures, in sentences for the user */
} fv_calibration;

/* Finds the resampling and the dispersion that make `frames` frames in host memory sharpest. If
 * `settings` give a curve, it is kept and only the dispersion is sought. *out is a copy of
 * `settings` with the result, which the caller destroys; data that cannot be improved is no
 * failure, and gives an unchanged copy. `progress` may be NULL.
 * Threads: any. With CUDA it uses the thread's current device and a stream of its own. */
fv_status fv_calibrate(const fv_shape *shape, const void *raw, int64_t frames,
                       const fv_settings *settings, fv_progress_fn *progress, void *user,
                       fv_settings **out, fv_calibration *report, fv_error *e);

/* The same for a recording and its settings, on a few frames from all over it. */
fv_status fv_calibrate_recording(fv_recording *r, fv_progress_fn *progress, void *user,
                                 fv_settings **out, fv_calibration *report, fv_error *e);

/* ---- Mirrors --------------------------------------------------------------------------------- */

/* These calls use each recording's settings. Where those name no background and the frames have no
 * background lines, a high-pass filter takes it off: the mean would erase a still mirror. */

typedef enum fv_sides { FV_SIDES_AUTO = 0, FV_SIDES_SAME = 1, FV_SIDES_OPPOSITE = 2 } fv_sides;

typedef struct fv_mirrors {
    fv_recording *recordings[2]; /* the second may be NULL */
    fv_sides sides;              /* of zero delay, on which the two stand */
    double distance_um;          /* between the two, in air; 0 if it is not known */
} fv_mirrors;

typedef struct fv_mirror_calibration {
    fv_verdict verdict; /* ambiguous with one mirror, or if the sides matter and are in doubt */
    fv_sides sides;     /* as given or chosen; auto with one mirror */
    /* In bins, for each mirror, each with the dispersion's sign for its side. A width before is NaN
     * if the peak was too blurred to measure. */
    double depth[2], width_before[2], width_after[2];
    double dispersion[2]; /* d2 and d3, for the first mirror's side */
    double bend_samples;
    double depth_step_um; /* 0 without a distance */
    char summary[1024];
} fv_mirror_calibration;

/* Finds the resampling and the dispersion from the unwrapped phase of the mirrors' fringes. *out is
 * a copy of the first recording's settings with the result, which the caller destroys. Of more than
 * two mirrors, the report has the first and the last. */
fv_status fv_calibrate_mirrors(const fv_mirrors *mirrors, fv_settings **out,
                               fv_mirror_calibration *report, fv_error *e);

#define FV_MAX_PSFS 64
#define FV_PSF_POINTS 1024

/* A mirror's peak: each figure is the median over its lines. Lengths are in bins of an unpadded
 * FFT. The resampling is band-limited, so `interpolation` costs nothing here. */
typedef struct fv_psf {
    int lines;
    double depth;
    double width; /* in full, at half the peak's amplitude */
    double peak_db;
    double snr_db;                   /* the peak's power over the mean power of the noise */
    double side_lobe_db;             /* the highest lobe near the main one, against the peak */
    float profile_db[FV_PSF_POINTS]; /* one line, at even steps over all depths */
} fv_psf;

typedef struct fv_psfs {
    const char *background; /* recorded, mean, rolling, none, median, file or high-pass */
    int count;
    fv_psf at[FV_MAX_PSFS]; /* the shallowest first */
} fv_psfs;

/* Measures the highest peak of lines from all over the recording. A mirror that was moved between
 * lines or frames gives one entry for each depth, with the dispersion's sign for its side. */
fv_status fv_psf_measure(fv_recording *r, fv_psfs *out, fv_error *e);

/* Any number of mirrors, on either side of zero delay. The calls above give a part of this. */

typedef struct fv_peak {
    size_t size;            /* of this struct in the library */
    const char *background; /* as in fv_psfs */
    bool opposite;          /* it is sharper, and so was measured, with the dispersion negated */
    /* From lines that follow each other; NaN if there are too few. */
    double line_snr_db;         /* against what changes from a line to the next, near the peak */
    double phase_stability_rad; /* the standard deviation of the phase's step between them */
    fv_psf psf;
} fv_peak;

/* One peak for each depth and side at which a recording's mirror stood, the shallowest first. */
typedef struct fv_peaks fv_peaks;

fv_status fv_peaks_create(fv_recording *r, fv_peaks **out, fv_error *e);
void fv_peaks_destroy(fv_peaks *p);

/* NULL past the last one. Lifetime: borrowed from p. */
const fv_peak *fv_peaks_at(const fv_peaks *p, size_t index);

typedef struct fv_series_params {
    size_t size;                     /* sizeof(fv_series_params) */
    fv_recording *const *recordings; /* each of a mirror at one depth or at several */
    size_t count;
    fv_sides sides;     /* of zero delay; opposite is any that are not all the same */
    double distance_um; /* between the two outermost mirrors, in air; 0 if it is not known */
} fv_series_params;

typedef struct fv_series_report {
    size_t size;          /* of this struct in the library */
    fv_verdict verdict;   /* ambiguous with one mirror, or if what matters is in doubt */
    fv_sides sides;       /* as given or found; auto with one mirror */
    size_t mirrors;       /* that were fitted */
    double dispersion[2]; /* d2 and d3, for the first mirror's side */
    double bend_samples;
    double depth_step_um; /* 0 without a distance */
    char summary[1024];
} fv_series_report;

typedef struct fv_series_mirror {
    size_t size;      /* of this struct in the library */
    size_t recording; /* its index in fv_series_params */
    bool opposite;    /* on the other side of zero delay than the first mirror */
    /* In bins, as fv_peaks has them. A width before is NaN if the peak was too blurred. */
    double depth, width_before, width_after;
} fv_series_mirror;

/* A calibration from the unwrapped phases of mirrors' fringes. A mirror that it leaves out gets a
 * notice. */
typedef struct fv_series fv_series;

fv_status fv_series_create(const fv_series_params *params, fv_series **out, fv_error *e);
void fv_series_destroy(fv_series *s);

/* Lifetime: all are borrowed from s. The settings are the first recording's, with the result. The
 * mirrors are in the order recorded, and NULL past the last one. */
const fv_settings *fv_series_settings(const fv_series *s);
const fv_series_report *fv_series_result(const fv_series *s);
const fv_series_mirror *fv_series_mirror_at(const fv_series *s, size_t index);

/* ---- Live input ------------------------------------------------------------------------------ */

/* Threads of its own receive frames, keep the latest and record them all. The caller sees them
 * through a window, which stands still until fv_live_advance moves it: to freeze, stop advancing.
 *
 * An endpoint is PORT (on loopback), ADDRESS:PORT, tcp://ADDRESS:PORT or shm:NAME. */
typedef struct fv_live fv_live;

typedef struct fv_live_params {
    const char *endpoint; /* where a ZeroMQ PULL socket binds; NULL reads standard input */
    const char *record;   /* a new file for every frame as it came, or NULL */
    /* Any thread calls this, if it is not NULL, when there is a frame or the input's end to advance
     * to, and a few times a second while the counts change. */
    void (*wake)(void *user);
    void *user;
} fv_live_params;

/* Frames 0 to frames - 1 of fv_live_recording, oldest first. */
typedef struct fv_live_window {
    int64_t first;  /* frame 0's place in the whole input, for fv_job.first_frame */
    int64_t frames; /* whole images only; 0 until the first has come */
    bool moved;     /* the last image is new, and frames that were read earlier are stale */
    bool ended;     /* the input has ended, and the window will not move again */
} fv_live_window;

typedef struct fv_live_counts {
    int64_t received; /* whole frames; after fv_live_finish, shown + dropped */
    int64_t shown;    /* frames of the window's last images, or all that a paced advance took in */
    int64_t dropped;  /* passed over for newer ones; they are recorded all the same */
    int64_t recorded;
    int64_t rejected;   /* messages of the wrong size, and a pipe's unfinished last frame */
    double lines_per_s; /* over about the last second; after fv_live_finish, over the whole input */
    double latency_median_ms, latency_p99_ms; /* from arrival to fv_live_drawn; NaN before it */
    bool ended; /* no more frames will come; the window may not yet be at the last */
} fv_live_counts;

/* `settings` give the layout, with `samples` and `lines` at the least. */
fv_status fv_live_create(const fv_live_params *params, const fv_settings *settings, fv_live **out,
                         fv_error *e);
void fv_live_destroy(fv_live *l);

/* Where it listens, with the port that the system chose for port 0; "" for standard input.
 * Lifetime: borrowed from l. */
const char *fv_live_endpoint(const fv_live *l);

/* The window as a recording: shape, settings and fv_recording_read, which must not run during an
 * advance. Its fv_info.frames is the most that the window can hold. Lifetime: borrowed from l. */
fv_recording *fv_live_recording(fv_live *l);

/* Moves the window to end at the newest image, for which it waits up to `timeout_s`. Always fills
 * `out`. A failure of the input or the disk ends the input, and is given here and by finish. */
fv_status fv_live_advance(fv_live *l, int frames_per_image, double timeout_s, fv_live_window *out,
                          fv_error *e);

/* Says that the window's last image is on screen. Only the first call after a move counts. */
void fv_live_drawn(fv_live *l);

fv_live_counts fv_live_count(fv_live *l); /* Threads: any */

/* Takes what has already reached this machine, stops, and completes the recording. */
fv_status fv_live_finish(fv_live *l, fv_error *e);

/* For a caller who uses every frame, and next needs `first`: an advance ends at most `most` frames
 * past it, and the sender waits before any frame is passed over. A recording comes first, so with
 * one the sender does not wait for the caller. With `most` 0, advancing goes to the newest again.
 */
void fv_live_pace(fv_live *l, int64_t first, int64_t most);

/* Frames that senders dropped while they were at this ring. Threads: any. */
int64_t fv_live_unsent(fv_live *l);

/* The ring, in which all frames lie, for pinning; NULL for a pipe or a socket.
 * Lifetime: borrowed from l. */
void *fv_live_memory(const fv_live *l, size_t *bytes);

/* A frame of the window where it lies, perhaps unaligned. NULL if it is not in the window, or needs
 * the decoding that fv_recording_read does. Lifetime: until the next advance. */
const void *fv_live_frame(const fv_live *l, int64_t frame);

/* ---- Sending --------------------------------------------------------------------------------- */

typedef struct fv_send_params {
    const char *endpoint; /* where a ZeroMQ PUSH socket connects; NULL writes standard output */
    double lines_per_s;   /* 0 is as fast as the receiver takes them */
    int64_t frames;       /* in all; the recording starts again as often as needed */
} fv_send_params;

/* Sends frames as fv_recording_read delivers them, and waits for a receiver that is absent or slow.
 * `progress` is also called while it waits. */
fv_status fv_send(fv_recording *r, const fv_send_params *params, fv_progress_fn *progress,
                  void *user, fv_error *e);

/* Sends to a ring in shared memory, shm:NAME. It may start before the viewer, and outlast any
 * number of viewers. A ring takes one sender at a time. Threads: one at a time per sender, and none
 * of a forked child. */
typedef struct fv_sender fv_sender;

/* With `waits`, a frame waits for a viewer that is absent or slow. Without, it is dropped. */
fv_status fv_sender_create(const char *endpoint, size_t frame_bytes, bool waits, fv_sender **out,
                           fv_error *e);
void fv_sender_destroy(fv_sender *s); /* the viewer still gets every frame that was sent */

fv_status fv_sender_send(fv_sender *s, const void *frame, fv_error *e);

/* Sending with no copy: fill the slot, and publish it. A NULL slot is a frame dropped, with nothing
 * to publish. Lifetime: the slot is borrowed until the next call with s. */
fv_status fv_sender_claim(fv_sender *s, void **slot, fv_error *e);
void fv_sender_publish(fv_sender *s);

/* For a caller who must not wait without end: whether the next frame can be sent or dropped at
 * once, now or within `timeout_s`. */
fv_status fv_sender_wait(fv_sender *s, double timeout_s, bool *ready, fv_error *e);

int64_t fv_sender_dropped(const fv_sender *s);

/* fv_send through this sender, whose endpoint stands for that of `params`. */
fv_status fv_sender_play(fv_sender *s, fv_recording *r, const fv_send_params *params,
                         fv_progress_fn *progress, void *user, fv_error *e);

/* For bindings, whose arrays may outlive a claim: the claimed slot stays readable, even past the
 * sender's end, until the hold is released. Threads: any may release. */
typedef struct fv_slot_hold fv_slot_hold;

fv_slot_hold *fv_sender_hold(fv_sender *s);
void fv_slot_release(fv_slot_hold *hold);

/* ---- Simulated samples with known answers ---------------------------------------------------- */

/* What a pixel of the retina is. */
typedef enum fv_phantom_label {
    FV_PHANTOM_CLEAR = 0,   /* nothing there, or too deep for the light */
    FV_PHANTOM_TISSUE = 1,  /* still */
    FV_PHANTOM_PIGMENT = 2, /* still: the brightest layer, FV_PHANTOM_PIGMENT_UM thick */
    FV_PHANTOM_ARTERY = 3,  /* its phase grows by FV_PHANTOM_ARTERY_RAD from a line to the next */
    FV_PHANTOM_VEIN = 4
} fv_phantom_label;

#define FV_PHANTOM_PIGMENT_UM 40.0
#define FV_PHANTOM_ARTERY_RAD 1.0
#define FV_PHANTOM_VEIN_RAD (-0.6)
#define FV_PHANTOM_MAX_MIRRORS 4

/* All zero is the sample of fv_phantom_open. */
typedef struct fv_phantom {
    int64_t places; /* across the sample, each of `repeats` frames; 0 for 128 */
    int mirrors;    /* with any, the sample is these still mirrors and not the retina */
    double mirror_depths[FV_PHANTOM_MAX_MIRRORS]; /* in bins; negative beyond zero delay */
    double motion; /* a repeat lies up to this many bins from its place's first frame */
    bool ideal;    /* an instrument with no chirp and no dispersion */
    uint32_t seed; /* of speckle, noise and motion */
} fv_phantom;

/* Of `settings`, samples, lines and repeats shape the simulation. */
fv_status fv_phantom_create(const fv_phantom *phantom, const fv_settings *settings,
                            fv_recording **out, fv_error *e);

/* Writes the spectra to `path`, as .npy if it ends so and else as headerless u16, and the settings
 * that reconstruct them to PATH.fringeview.ini. Unless NULL, `labels_path` gets the
 * fv_phantom_label of each pixel, as a u8 .npy of shape (places, depth, lines). */
fv_status fv_phantom_write(const fv_phantom *phantom, const fv_settings *settings, const char *path,
                           const char *labels_path, fv_progress_fn *progress, void *user,
                           fv_error *e);

typedef enum fv_phantom_scene {
    FV_SCENE_RETINA,
    FV_SCENE_VIBRATION,
    FV_SCENE_ATTENUATION,
    FV_SCENE_STRAIN, /* needs repeats */
    FV_SCENE_BEADS,
    FV_SCENE_BIREFRINGENCE, /* in two channels */
    FV_SCENE_JITTER
} fv_phantom_scene;

/* fv_phantom_write, of any scene. Only FV_SCENE_RETINA takes mirrors or has labels. */
fv_status fv_phantom_write_scene(const fv_phantom *phantom, fv_phantom_scene scene,
                                 const fv_settings *settings, const char *path,
                                 const char *labels_path, fv_progress_fn *progress, void *user,
                                 fv_error *e);

#ifdef __GNUC__
#pragma GCC visibility pop
#endif

#ifdef __cplusplus
}
#endif

#endif
