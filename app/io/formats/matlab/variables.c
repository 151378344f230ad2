#include "io/formats/matlab/variables.h"

#include <inttypes.h>
#include <string.h>

static const char *wanted_name(const fv_variables *all)
{
    return fv_settings_text(all->probe->settings, "variable");
}

static bool is_named(const char *name, const char *wanted)
{
    wanted += *wanted == '/';
    while (*name && (*name == *wanted || (*name == '/' && *wanted == '.'))) {
        name++;
        wanted++;
    }
    return *name == *wanted;
}

static void append(fv_variables *all, const char *before, const char *text)
{
    const size_t used = strlen(all->list);
    snprintf(all->list + used, sizeof all->list - used, "%s%s", before, text);
}

/* With its sizes as MATLAB shows them. */
static void list_variable(fv_variables *all, const fv_variable *v)
{
    append(all, all->arrays++ ? ", " : "", v->name);
    for (int i = 0; i < v->rank; i++) {
        char size[24];
        snprintf(size, sizeof size, "%" PRId64, v->sizes[v->rank - 1 - i]);
        append(all, i ? " x " : " (", size);
    }
    append(all, "", ")");
}

bool fv_variables_offer(fv_variables *all, const fv_variable *v)
{
    double count = 1;
    for (int i = 0; i < v->rank; i++)
        count *= (double)v->sizes[i];
    if (count < FV_MIN_SAMPLES || !*v->name) /* a parameter, or what MATLAB keeps for itself */
        return false;
    list_variable(all, v);
    if (all->chosen.rank || (*wanted_name(all) && !is_named(v->name, wanted_name(all))))
        return false;
    all->chosen = *v;
    return true;
}

fv_status fv_variables_settle(const fv_variables *all, fv_array *out, fv_error *e)
{
    const char *path = all->probe->path, *wanted = wanted_name(all);
    const fv_variable *v = &all->chosen;
    if (all->arrays == 0)
        return fv_fail(e, FV_ERR_DATA,
                       "%s: it has no numeric array of %d values or more; save the spectra as one "
                       "array, outside any cell or object",
                       path, FV_MIN_SAMPLES);
    if (!v->rank)
        return fv_fail(e, FV_ERR_DATA, "%s: it has no numeric array '%.200s'; choose among %s",
                       path, wanted, all->list);
    if (!*wanted && all->arrays > 1)
        return fv_fail(e, FV_ERR_DATA,
                       "%s: it has %d numeric arrays; choose one with --variable NAME, or for a "
                       "curve with FILE:NAME: %s",
                       path, all->arrays, all->list);
    return fv_array_layout(all->probe, v->sizes, v->rank, v->element, out, e);
}
