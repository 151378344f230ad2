/* Small helpers over OpenGL 3.3. All need the context to be current. */
#ifndef FV_VIEW_GL_GL_H
#define FV_VIEW_GL_GL_H

#include "core/error.h"

#include <GL/glew.h>

/* GL keeps errors until they are asked for, so this covers every call since the last check.
 * `what` completes "OpenGL cannot ...". */
fv_status gl_check(const char *what, fv_error *e);

const char *gl_text(GLenum name);
int gl_integer(GLenum name);
bool gl_is_software(const char *renderer); /* this one needs no context */

/* Sources are NUL-terminated. Sampler `colormap` reads texture unit 1, and the others unit 0. */
fv_status gl_program_create(const unsigned char *vertex, const unsigned char *fragment, GLuint *out,
                            fv_error *e);

/* Creates it if *texture is 0, and binds it. */
void gl_texture_bind(GLenum kind, GLuint *texture, GLint filter);

/* Something to draw into. Start from {0}. */
typedef struct target {
    GLuint framebuffer, colors;
    int width, height;
} target;

fv_status target_bind(target *t, int width, int height, fv_error *e); /* resizing it if need be */
void target_release(target *t);

#endif
