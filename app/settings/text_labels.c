#include "settings/text_labels.h"

#include "core/error.h"

#include <math.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#define NEIGHBOURS 8 /* columns that the first is compared with */
#define MANY_ROWS 8  /* that noise does not put in order */
#define APART 4.0
#define ROUNDING 1e-3 /* of a total, as a spreadsheet saves it */

/* Wavenumbers in 1/cm start above these, and times mostly below. */
#define SHORTEST_NM 200
#define LONGEST_NM 3000

size_t fv_count_indices(const double *values, size_t count, size_t stride)
{
    const double first = values[0] == 1;
    size_t i = 0;
    while (i < count && values[i * stride] == first + (double)i)
        i++;
    return i;
}

/* How many of them are finite, if those run one way; else 0. */
static size_t count_in_order(const double *values, size_t count, size_t stride)
{
    size_t finite = 0, rises = 0, falls = 0;
    double last = NAN;
    for (size_t i = 0; i < count && !(rises && falls); i++) {
        const double value = values[i * stride];
        if (!isfinite(value))
            continue;
        finite++;
        rises += value > last;
        falls += value < last;
        last = value;
    }
    return !(rises && falls) && 4 * (rises + falls) + 3 >= 3 * finite ? finite : 0;
}

bool fv_runs_one_way(const double *values, size_t count, size_t stride)
{
    return count_in_order(values, count, stride) == count;
}

/* Steps of exactly 1 are likelier the numbers of pixels. */
bool fv_are_wavelengths(const double *labels, size_t count)
{
    const double low = fmin(labels[0], labels[count - 1]),
                 high = fmax(labels[0], labels[count - 1]);
    return low >= SHORTEST_NM && high <= LONGEST_NM && high > 1.002 * low && high < 4 * low &&
           high - low != (double)(count - 1) && count <= FV_MAX_SAMPLES;
}

/* Whether the first values of these rows are far from the second, by the steps that follow. */
static bool stands_apart(const double *values, size_t rows, size_t columns)
{
    double first = 0, others = 0;
    for (const double *row = values; row < values + rows * columns; row += columns) {
        first += fabs(row[1] - row[0]);
        for (size_t i = 1; i <= NEIGHBOURS; i++)
            others += fabs(row[i + 1] - row[i]) / NEIGHBOURS;
    }
    return first > APART * others;
}

/* Whether a column runs one way, and none of its neighbours on the side that `way` gives. */
static bool runs_alone(const double *column, size_t rows, size_t columns, int way)
{
    bool alone = rows >= MANY_ROWS && fv_runs_one_way(column, rows, columns);
    for (int i = 1; i <= NEIGHBOURS; i++)
        alone = alone && !fv_runs_one_way(column + i * way, rows, columns);
    return alone;
}

/* Whether they would be labels, but for some that are not finite. Their `neighbours` lie `beside`
 * apart. */
static bool are_spoilt_labels(const double *values, size_t count, size_t stride, ptrdiff_t beside,
                              int neighbours)
{
    const size_t finite = count_in_order(values, count, stride);
    bool spoilt = finite >= MANY_ROWS && finite < count;
    for (int i = 1; i <= neighbours; i++)
        spoilt = spoilt && !count_in_order(values + i * beside, count, stride);
    return spoilt;
}

/* A fringe that drifts slowly runs one way too, but in many columns. A few rows show little, so
 * then the samples must come out as a round number. */
static bool starts_with_labels(const double *values, size_t rows, size_t columns)
{
    const bool counts = fv_count_indices(values, rows, columns) == rows;
    if (!fv_runs_one_way(values, rows, columns) || (rows < MANY_ROWS && columns % 8 != 1))
        return false;
    return runs_alone(values, rows, columns, 1) || (counts && rows > 2) ||
           stands_apart(values, rows, columns);
}

/* Whether each of `count` runs of values, which start `apart`, ends with the sum of its others. */
static bool end_in_totals(const double *values, size_t count, size_t apart, size_t length,
                          size_t stride)
{
    double missed = 0, size = 0;
    for (size_t run = 0; run < count; run++) {
        const double *terms = values + run * apart, total = terms[(length - 1) * stride];
        double sum = 0;
        for (size_t i = 0; i + 1 < length; i++)
            sum += isnan(terms[i * stride]) ? 0 : terms[i * stride];
        missed += isnan(total) ? 0 : fabs(total - sum);
        size += isnan(total) ? 0 : fabs(total);
    }
    return count > 1 && length > 3 && missed < ROUNDING * size;
}

static fv_status refuse_totals(const fv_table *t, const char *name, fv_error *e)
{
    const bool row = end_in_totals(t->values, t->samples, 1, t->lines, t->samples);
    if (row || end_in_totals(t->values, t->lines, t->samples, t->samples, 1))
        return fv_fail(e, FV_ERR_DATA, "%s: its last %s is the total of the others; remove it",
                       name, row ? "row" : "column");
    return FV_OK;
}

static fv_status copy_labels(const double *values, size_t count, size_t stride, double **out,
                             fv_error *e)
{
    *out = malloc(count * sizeof **out);
    if (!*out)
        return fv_fail_memory(e);
    for (size_t i = 0; i < count; i++)
        (*out)[i] = values[i * stride];
    return FV_OK;
}

/* Drops the first `rows` and `columns`. */
static void trim(fv_table *t, size_t rows, size_t columns)
{
    const size_t stride = t->samples;
    t->lines -= rows;
    t->samples -= columns;
    for (size_t line = 0; line < t->lines; line++)
        memmove(t->values + line * t->samples, t->values + (line + rows) * stride + columns,
                t->samples * sizeof *t->values);
}

/* Wavelength and counts in either order, perhaps after an index. An index with a gap is no label.
 */
static fv_status take_of_one_line(fv_spectra *s, fv_error *e)
{
    fv_table *t = &s->table;
    const size_t rows = t->lines, stride = t->samples;
    const double *pair = t->values + stride - 2;
    const bool second = fv_runs_one_way(pair + 1, rows, stride);
    if ((stride == 3 && fv_count_indices(t->values, rows, stride) < rows) ||
        fv_count_indices(pair + second, rows, stride) > 1 ||
        fv_runs_one_way(pair, rows, stride) == second)
        return FV_OK;
    FV_TRY(copy_labels(pair + second, rows, stride, &s->across, e));
    for (size_t row = 0; row < rows; row++)
        t->values[row] = pair[row * stride + !second];
    t->samples = 1;
    return FV_OK;
}

fv_status fv_take_labels(fv_spectra *s, bool worded, const char *name, fv_error *e)
{
    fv_table *t = &s->table;
    const size_t columns = t->samples;
    if (columns < FV_MIN_SAMPLES)
        return t->lines >= FV_MIN_SAMPLES && (columns == 2 || columns == 3) ? take_of_one_line(s, e)
                                                                            : FV_OK;
    const bool top = t->lines > 1 && fv_runs_one_way(t->values + 1, columns - 1, 1) &&
                     (!fv_runs_one_way(t->values + columns + 1, columns - 1, 1) ||
                      fv_count_indices(t->values + 1, columns - 1, 1) == columns - 1);
    const double *body = t->values + top * columns;
    const size_t rows = t->lines - top;
    const bool corner = top && (isnan(t->values[0]) || !fv_runs_one_way(t->values, columns, 1) ||
                                stands_apart(t->values, 1, columns));
    const bool left = worded || corner || starts_with_labels(body, rows, columns);
    const bool spoilt_row =
        !top && t->lines > 1 && are_spoilt_labels(body + 1, columns - 1, 1, (ptrdiff_t)columns, 1);
    if (spoilt_row || (!left && are_spoilt_labels(body, rows, columns, 1, NEIGHBOURS)))
        return fv_fail(
            e, FV_ERR_DATA,
            "%s: its first %s runs one way, as times or wavelengths do, but holds NaN or "
            "infinity; correct that",
            name, spoilt_row ? "row" : "column");
    const double *last = body + columns - 1;
    if (runs_alone(last, rows, columns, -1) ||
        are_spoilt_labels(last, rows, columns, -1, NEIGHBOURS))
        return fv_fail(
            e, FV_ERR_DATA,
            "%s: its last column runs one way, as times or indices do and samples do not; "
            "move it to the front, or remove it",
            name);
    if (top)
        FV_TRY(copy_labels(t->values + left, columns - left, 1, &s->across, e));
    if (left && !worded)
        FV_TRY(copy_labels(body, rows, columns, &s->down, e));
    trim(t, top, left);
    return refuse_totals(t, name, e);
}
