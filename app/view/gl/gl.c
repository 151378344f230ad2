#include "view/gl/gl.h"

#include <string.h>

fv_status gl_check(const char *what, fv_error *e)
{
    const GLenum code = glGetError();
    if (code == GL_NO_ERROR)
        return FV_OK;
    return fv_fail(e, FV_ERR_DEVICE, "OpenGL cannot %s (%s, 0x%04x); see fringeview doctor", what,
                   code == GL_OUT_OF_MEMORY ? "out of memory" : "error", code);
}

const char *gl_text(GLenum name)
{
    const GLubyte *text = glGetString(name);
    return text ? (const char *)text : "";
}

int gl_integer(GLenum name)
{
    GLint value = 0;
    glGetIntegerv(name, &value);
    return value;
}

bool gl_is_software(const char *renderer)
{
    return strstr(renderer, "llvmpipe") || strstr(renderer, "softpipe");
}

static fv_status attach(GLuint program, GLenum stage, const unsigned char *source, fv_error *e)
{
    const GLchar *text = (const GLchar *)source;
    const GLuint shader = glCreateShader(stage);
    glShaderSource(shader, 1, &text, NULL);
    glCompileShader(shader);
    GLint compiled = 0;
    char log[1024] = "";
    glGetShaderiv(shader, GL_COMPILE_STATUS, &compiled);
    glGetShaderInfoLog(shader, sizeof log, NULL, log);
    glAttachShader(program, shader);
    glDeleteShader(shader);
    return compiled ? FV_OK : fv_fail(e, FV_ERR_DEVICE, "OpenGL cannot compile a shader: %s", log);
}

fv_status gl_program_create(const unsigned char *vertex, const unsigned char *fragment, GLuint *out,
                            fv_error *e)
{
    *out = glCreateProgram();
    FV_TRY(attach(*out, GL_VERTEX_SHADER, vertex, e));
    FV_TRY(attach(*out, GL_FRAGMENT_SHADER, fragment, e));
    glLinkProgram(*out);
    GLint linked = 0;
    glGetProgramiv(*out, GL_LINK_STATUS, &linked);
    if (!linked) {
        char log[1024] = "";
        glGetProgramInfoLog(*out, sizeof log, NULL, log);
        return fv_fail(e, FV_ERR_DEVICE, "OpenGL cannot link a shader: %s", log);
    }
    glUseProgram(*out);
    glUniform1i(glGetUniformLocation(*out, "colormap"), 1);
    return gl_check("create a shader", e);
}

void gl_texture_bind(GLenum kind, GLuint *texture, GLint filter)
{
    if (*texture) {
        glBindTexture(kind, *texture);
        return;
    }
    glGenTextures(1, texture);
    glBindTexture(kind, *texture);
    glTexParameteri(kind, GL_TEXTURE_MIN_FILTER, filter);
    glTexParameteri(kind, GL_TEXTURE_MAG_FILTER, filter);
    glTexParameteri(kind, GL_TEXTURE_WRAP_S, GL_CLAMP_TO_EDGE);
    glTexParameteri(kind, GL_TEXTURE_WRAP_T, GL_CLAMP_TO_EDGE);
    glTexParameteri(kind, GL_TEXTURE_WRAP_R, GL_CLAMP_TO_EDGE);
}

fv_status target_bind(target *t, int width, int height, fv_error *e)
{
    if (!t->framebuffer) {
        glGenFramebuffers(1, &t->framebuffer);
        glGenRenderbuffers(1, &t->colors);
    }
    glBindFramebuffer(GL_FRAMEBUFFER, t->framebuffer);
    if (t->width == width && t->height == height)
        return FV_OK;
    glBindRenderbuffer(GL_RENDERBUFFER, t->colors);
    glRenderbufferStorage(GL_RENDERBUFFER, GL_RGBA8, width, height);
    glFramebufferRenderbuffer(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_RENDERBUFFER, t->colors);
    if (glGetError() || glCheckFramebufferStatus(GL_FRAMEBUFFER) != GL_FRAMEBUFFER_COMPLETE)
        return fv_fail(e, FV_ERR_DEVICE, "OpenGL cannot draw %d x %d pixels; choose a smaller size",
                       width, height);
    t->width = width;
    t->height = height;
    return FV_OK;
}

void target_release(target *t)
{
    glDeleteFramebuffers(1, &t->framebuffer);
    glDeleteRenderbuffers(1, &t->colors);
    *t = (target){0};
}
