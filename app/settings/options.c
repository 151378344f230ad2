/* The option table. The words of a choice are in the order of the enum that they stand for, so a
 * new one goes last. */
#include "settings/settings.h"

#include <string.h>

#define FLAG FV_OPTION_FLAG
#define INTEGER FV_OPTION_INTEGER
#define REAL FV_OPTION_REAL
#define CHOICE FV_OPTION_CHOICE
#define SPAN FV_OPTION_SPAN
#define CURVE FV_OPTION_CURVE
#define LAYOUT FV_GROUP_LAYOUT
#define RECON FV_GROUP_RECON
#define SCAN FV_GROUP_SCAN
#define PHYSICAL FV_GROUP_PHYSICAL
#define PICTURE FV_GROUP_PICTURE
#define VIEWS FV_GROUP_VIEWS

#define COLORMAP(name, ...) "|" #name
static const char colormaps[] =
#include "data/colormaps.inc"
    ;

/* clang-format off */
static const fv_option first_rows[] = {
    /* key, kind, value,
     * help, min, max, default, group */
    {"samples", INTEGER, "N",
     "samples in a line, of one channel", FV_MIN_SAMPLES, FV_MAX_SAMPLES, NULL, LAYOUT},
    {"lines", INTEGER, "N",
     "lines in a frame, without background lines", 1, FV_MAX_LINES, NULL, LAYOUT},
    {"type", CHOICE, "u8|u16|i16|u32|i32|f32|f64|mono12p|mono12packed|i8",
     "sample type; u16 if only --samples is given", 0, 0, NULL, LAYOUT},
    {"big-endian", FLAG, "",
     "samples have their high byte first", 0, 0, "false", LAYOUT},
    {"header", INTEGER, "BYTES",
     "bytes to skip at the start of each file", 0, 1e15, "0", LAYOUT},
    {"frame-header", INTEGER, "BYTES",
     "bytes to skip before each frame", 0, 1 << 30, "0", LAYOUT},
    {"background-lines", INTEGER, "N",
     "background lines before each frame's lines", 0, FV_MAX_LINES, "0", LAYOUT},
    {"shift", INTEGER, "BITS",
     "shift whole-number samples to the right", 0, 31, "0", LAYOUT},
    {"variable", FV_OPTION_TEXT, "NAME",
     "the MATLAB variable or HDF5 dataset that holds the spectra", 0, 0, NULL, LAYOUT},
    {"transpose", FLAG, "",
     "exchange a stored frame's samples and lines", 0, 0, "false", LAYOUT},
    {"channels", INTEGER, "N",
     "channels that are interleaved sample by sample", 1, 16, "1", LAYOUT},
    {"channel", INTEGER, "K",
     "the channel to use, from 0", 0, 15, "0", LAYOUT},
    {"kclock", INTEGER, "CHANNEL",
     "resample each line by the clock fringe in this channel", 0, 15, NULL, LAYOUT},
    {"crop-samples", SPAN, "A:B",
     "keep these samples of each line", 0, FV_MAX_SAMPLES, NULL, LAYOUT},
    {"crop-lines", SPAN, "A:B",
     "keep these lines of each frame, to drop the fly-back", 0, FV_MAX_LINES, NULL, LAYOUT},
    {"average-spectra", INTEGER, "N",
     "average N neighbouring lines before the FFT", 1, FV_MAX_LINES, "1", LAYOUT},
    {"axes", FV_OPTION_TEXT, "NAMES",
     "an array's axes, of frames, repeats, lines, samples, channels", 0, 0, NULL, LAYOUT},

    {"background", CURVE, "recorded|mean|rolling|none|median|FILE",
     "what to subtract; by default the first that the frame allows", 0, 0, NULL, RECON},
    {"rolling-width", INTEGER, "N",
     "samples in the rolling background, an odd number", 3, FV_MAX_SAMPLES - 1, "65", RECON},
    {"resample", CURVE, "none|FILE",
     "the position to read for each sample", 0, 0, NULL, RECON},
    {"resample-poly", FV_OPTION_LIST, "C0,C1,C2,C3",
     "those positions as a cubic of t = 0 to 1", 4, 4, NULL, RECON},
    {"chirp", CURVE, "FILE",
     "each pixel's wavenumber, in any unit", 0, 0, NULL, RECON},
    {"wavelengths", CURVE, "FILE|FIRST:LAST",
     "each pixel's wavelength in nm", 0, 0, NULL, RECON},
    {"interpolation", CHOICE, "linear|cubic|sinc|exact",
     "how to read between samples", 0, 0, "cubic", RECON},
    {"window", CHOICE, "hann|hamming|blackman|tukey|gauss|rect|sine|lanczos|flattop",
     "the spectral window", 0, 0, "hann", RECON},
    {"window-center", REAL, "FRACTION",
     "the window's middle along the line", 0, 1, "0.5", RECON},
    {"window-width", REAL, "FRACTION",
     "the window's share of the line", 0.001, 4, "1", RECON},
    {"dispersion", FV_OPTION_LIST, "D2,D3[,D1]",
     "phase to remove, in radians at the line's ends", 2, 3, "0,0", RECON},
    {"fft-size", INTEGER, "M",
     "pad each line with zeros to this length", FV_MIN_SAMPLES, FV_MAX_FFT_SIZE, NULL, RECON},
    {"window-form", CHOICE, "own|octproz",
     "whose formulas shape and place the window", 0, 0, "own", RECON},
    {"equalize", FLAG, "",
     "divide by the source's spectrum before the window", 0, 0, "false", RECON},
};

/* The stages' rows stand between these two tables. */
static const fv_option last_rows[] = {
    {"repeats", INTEGER, "N",
     "frames recorded at each place, which some outputs compare", 1, 1024, "1", SCAN},
    {"volume-frames", INTEGER, "N",
     "images in one volume; by default all", 1, FV_MAX_FRAMES, NULL, SCAN},
    {"range", FV_OPTION_PAIR, "LO:HI",
     "values drawn as black and white; by default from the data", -1e30, 1e30, NULL, SCAN},

    {"depth-step", REAL, "UM",
     "depth of one unpadded FFT bin in air, in micrometres", 1e-6, 1e6, NULL, PHYSICAL},
    {"line-step", REAL, "UM",
     "distance between recorded lines, in micrometres", 1e-6, 1e6, NULL, PHYSICAL},
    {"frame-step", REAL, "UM",
     "distance between the places of frames, in micrometres", 1e-6, 1e6, NULL, PHYSICAL},
    {"refractive-index", REAL, "N",
     "of the sample; it divides depths and speeds", 1, 5, "1", PHYSICAL},
    {"center-wavelength", REAL, "NM",
     "of the source, in nanometres", 100, 20000, NULL, PHYSICAL},
    {"line-rate", REAL, "HZ",
     "lines recorded in a second", 1e-3, 1e10, NULL, PHYSICAL},

    {"frames", SPAN, "A:B",
     "export these frames, B excluded", 0, FV_MAX_FRAMES, NULL, FV_GROUP_EXPORT},
    {"skip-bad", FLAG, "",
     "leave out missing or damaged frames", 0, 0, "false", FV_GROUP_EXPORT},
    {"keep-bad", FLAG, "",
     "export missing or damaged frames as NaN, in their places", 0, 0, "false", FV_GROUP_EXPORT},

    {"backend", CHOICE, "auto|cuda|cpu",
     "where to compute", 0, 0, "auto", FV_GROUP_COMPUTE},
    {"fft", CHOICE, "auto|cufft|fused",
     "the GPU's transform", 0, 0, "auto", FV_GROUP_COMPUTE},
    {"threads", INTEGER, "N",
     "CPU threads; by default one for each core", 1, 1024, NULL, FV_GROUP_COMPUTE},
    {"memory", INTEGER, "MIB",
     "memory to compute in; it never changes a value", 1, 1 << 30, NULL, FV_GROUP_COMPUTE},

    {"colormap", CHOICE, &colormaps[1],
     "the colours from black level to white level", 0, 0, NULL, PICTURE},
    {"true-aspect", FLAG, "",
     "draw equal distances equally long along both axes", 0, 0, "false", PICTURE},
    {"fps", REAL, "N",
     "frames in each second of a movie", 0.1, 240, "30", PICTURE},

    {"pixels", CHOICE, "square|smooth",
     "how an enlarged picture is drawn", 0, 0, "square", VIEWS},
    {"underlay", FLAG, "",
     "draw flow or another map in colour over the structure", 0, 0, "false", VIEWS},
    {"plots", CHOICE, "small|large|off",
     "the size of the plots", 0, 0, "small", VIEWS},
    {"figure", FLAG, "",
     "draw the pictures on white, with no controls", 0, 0, "false", VIEWS},
    {"volume", FLAG, "",
     "show the section, the en face view and the 3D view", 0, 0, "false", VIEWS},
    {"projection", CHOICE, "mean|max|surface|thickness",
     "what the en face view shows", 0, 0, "mean", VIEWS},
    {"enface-range", FV_OPTION_PAIR, "LO:HI",
     "its black and white; by default from the data", -1e30, 1e30, NULL, VIEWS},
    {"rendering", CHOICE, "blend|max",
     "how the 3D view is drawn", 0, 0, "blend", VIEWS},
    {"opacity", REAL, "FRACTION",
     "of its blend", 0.05, 1, "0.5", VIEWS},
    {"camera", FV_OPTION_LIST, "TURN,TILT[,ZOOM]",
     "where it is seen from, in degrees", 2, 3, NULL, VIEWS},
    {"cursor", FV_OPTION_LIST, "FRAME[,LINE,DEPTH]",
     "the frame on screen, and the cross-hairs in it", 1, 3, NULL, VIEWS},
    {"zoom-depths", FV_OPTION_PAIR, "A:B",
     "the depths in sight, counted as before --depth", -1e9, 1e9, NULL, VIEWS},
    {"zoom-lines", FV_OPTION_PAIR, "A:B",
     "the lines in sight", -1e9, 1e9, NULL, VIEWS},
    {"zoom-frames", FV_OPTION_PAIR, "A:B",
     "the frames in sight in the volume's views", -1e10, 1e10, NULL, VIEWS},
};
/* clang-format on */

static fv_rows table_at(size_t index)
{
    if (index == 0)
        return FV_ROWS(first_rows);
    if (index <= fv_stage_count())
        return fv_stage_rows(index - 1);
    return FV_ROWS(last_rows);
}

static size_t table_count(void)
{
    return fv_stage_count() + 2;
}

size_t fv_option_count(void)
{
    size_t count = 0;
    for (size_t t = 0; t < table_count(); t++)
        count += table_at(t).count;
    return count;
}

const fv_option *fv_option_at(size_t index)
{
    for (size_t t = 0; t < table_count(); index -= table_at(t++).count)
        if (index < table_at(t).count)
            return &table_at(t).at[index];
    return NULL;
}

size_t fv_option_index(const fv_option *option)
{
    size_t index = 0;
    for (size_t t = 0; t < table_count(); t++) {
        const fv_rows rows = table_at(t);
        for (size_t i = 0; i < rows.count; i++, index++)
            if (option == &rows.at[i])
                return index;
    }
    return index;
}

const fv_option *fv_option_find(const char *key)
{
    for (size_t t = 0; key && t < table_count(); t++) {
        const fv_rows rows = table_at(t);
        for (size_t i = 0; i < rows.count; i++)
            if (*key == *rows.at[i].key && strcmp(key, rows.at[i].key) == 0)
                return &rows.at[i];
    }
    return NULL;
}

bool fv_option_resamples(const fv_option *option)
{
    return fv_choice_index("resample|resample-poly|chirp|wavelengths", option->key) >= 0;
}
