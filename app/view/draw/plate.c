#include "view/draw/plate.h"

#include <stdlib.h>
#include <string.h>

fv_status plate_expose(plate *p, painter *with, const sight *v, const state *shown, fv_error *e)
{
    const size_t row_bytes = 3 * (size_t)shown->width, rows = (size_t)shown->height;
    FV_TRY(target_bind(&p->target, shown->width, shown->height, e));
    if (!p->rgb && !(p->rgb = malloc(row_bytes * (rows + 1))))
        return fv_fail_memory(e);
    FV_TRY(painter_draw(with, v, shown, e));
    glReadPixels(0, 0, shown->width, shown->height, GL_RGB, GL_UNSIGNED_BYTE, p->rgb);
    /* GL gives the bottom row first. */
    uint8_t *spare = p->rgb + row_bytes * rows;
    for (uint8_t *top = p->rgb, *low = spare - row_bytes; top < low; top += row_bytes) {
        memcpy(spare, top, row_bytes);
        memcpy(top, low, row_bytes);
        memcpy(low, spare, row_bytes);
        low -= row_bytes;
    }
    return gl_check("read the screen", e);
}

void plate_release(plate *p)
{
    target_release(&p->target);
    free(p->rgb);
    p->rgb = NULL;
}
