/* A GLFW window, and its callbacks as events. */
#include "view/gl/surface.h"

#include <GLFW/glfw3.h>
#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Of a character in UTF-8: Greek, Cyrillic and all after them. */
#define FIRST_NON_LATIN_BYTE 0xCD

typedef struct window {
    surface base;
    GLFWwindow *glfw;
    bool shift, repeat; /* of the last key, for the character that follows it */
    bool taken;         /* that key has been sent, so its character is not */
} window;

static const struct {
    int token, key;
} tokens[] = {
    {GLFW_KEY_RIGHT, KEY_RIGHT},     {GLFW_KEY_LEFT, KEY_LEFT},
    {GLFW_KEY_UP, KEY_UP},           {GLFW_KEY_DOWN, KEY_DOWN},
    {GLFW_KEY_PAGE_UP, KEY_PAGE_UP}, {GLFW_KEY_PAGE_DOWN, KEY_PAGE_DOWN},
    {GLFW_KEY_HOME, KEY_HOME},       {GLFW_KEY_END, KEY_END},
    {GLFW_KEY_ESCAPE, KEY_ESCAPE},   {GLFW_KEY_ENTER, KEY_ENTER},
    {GLFW_KEY_KP_ENTER, KEY_ENTER},  {GLFW_KEY_TAB, KEY_TAB},
    {GLFW_KEY_DELETE, KEY_DELETE},   {GLFW_KEY_BACKSPACE, KEY_BACKSPACE},
};

static void send(GLFWwindow *glfw, event happened)
{
    const window *w = glfwGetWindowUserPointer(glfw);
    w->base.params.handle(w->base.params.user, &happened);
}

/* What a US keyboard has in the place of a key, if this layout has no Latin letters and the key is
 * one of its own letters; else 0. Key tokens are those places. */
static int in_its_place(int token, const char *printed, bool shift)
{
    static const char signs[] = "[];',.", shifted[] = "{}:\"<>";
    const char *middle = glfwGetKeyName(GLFW_KEY_G, 0);
    if (!middle || (unsigned char)*middle < FIRST_NON_LATIN_BYTE)
        return 0;
    if (token >= GLFW_KEY_A && token <= GLFW_KEY_Z)
        return token;
    const char *sign = token > 0 && token <= '~' ? strchr(signs, token) : NULL;
    if (!sign || !printed || (unsigned char)*printed <= '~')
        return 0;
    return shift ? shifted[sign - signs] : *sign;
}

static void send_typed(GLFWwindow *glfw, int typed, int with)
{
    const window *w = glfwGetWindowUserPointer(glfw);
    const int shift = isalpha(typed) && w->shift ? WITH_SHIFT : 0;
    send(glfw, (event){EVENT_KEY, toupper(typed) | shift | with, w->repeat});
}

static void on_key(GLFWwindow *glfw, int token, int scancode, int action, int mods)
{
    window *w = glfwGetWindowUserPointer(glfw);
    w->shift = mods & GLFW_MOD_SHIFT;
    w->repeat = action == GLFW_REPEAT;
    w->taken = false;
    if (action == GLFW_RELEASE)
        return;
    const int with =
        (mods & GLFW_MOD_CONTROL ? WITH_CTRL : 0) | (mods & GLFW_MOD_ALT ? WITH_ALT : 0);
    for (size_t i = 0; i < FV_COUNT(tokens); i++)
        if (tokens[i].token == token)
            send(glfw,
                 (event){EVENT_KEY, tokens[i].key | with | (w->shift ? WITH_SHIFT : 0), w->repeat});
    if (with == (WITH_CTRL | WITH_ALT)) /* which is how Windows gives AltGr */
        return;
    const char *printed = glfwGetKeyName(token, scancode);
    int typed = in_its_place(token, printed, w->shift);
    if (!typed && with && printed && *printed > ' ' && *printed <= '~') /* no character follows */
        typed = (unsigned char)*printed;
    w->taken = typed != 0;
    if (typed)
        send_typed(glfw, typed, with);
}

/* Letters and signs are taken as they are typed, so they follow the layout. */
static void on_character(GLFWwindow *glfw, unsigned code_point)
{
    const window *w = glfwGetWindowUserPointer(glfw);
    if (code_point <= '~' && !w->taken)
        send_typed(glfw, (int)code_point, 0);
}

static void on_move(GLFWwindow *glfw, double x, double y)
{
    int points, pixels;
    glfwGetWindowSize(glfw, &points, NULL);
    glfwGetFramebufferSize(glfw, &pixels, NULL);
    const double ratio = points > 0 ? (double)pixels / points : 1;
    send(glfw, (event){EVENT_MOVE, .x = x * ratio + 0.5, .y = y * ratio + 0.5});
}

static void on_enter(GLFWwindow *glfw, int entered)
{
    bool dragging = false;
    for (int button = 0; button <= GLFW_MOUSE_BUTTON_LAST; button++)
        dragging = dragging || glfwGetMouseButton(glfw, button);
    if (!entered && !dragging)
        send(glfw, (event){EVENT_MOVE, .x = -1, .y = -1});
}

static void on_button(GLFWwindow *glfw, int button, int action, int mods)
{
    (void)mods;
    send(glfw, (event){action == GLFW_PRESS ? EVENT_PRESS : EVENT_RELEASE,
                       .secondary = button != GLFW_MOUSE_BUTTON_LEFT});
}

static void on_wheel(GLFWwindow *glfw, double across, double up)
{
    (void)across;
    send(glfw, (event){EVENT_WHEEL, .y = up});
}

static void on_resize(GLFWwindow *glfw, int width, int height)
{
    float density;
    glfwGetWindowContentScale(glfw, &density, NULL);
    send(glfw, (event){EVENT_RESIZE, .x = width, .y = height, .density = density});
}

static void send_size(GLFWwindow *glfw)
{
    int width, height;
    glfwGetFramebufferSize(glfw, &width, &height);
    on_resize(glfw, width, height);
}

static void on_density(GLFWwindow *glfw, float across, float down)
{
    (void)down;
    int width, height;
    glfwGetFramebufferSize(glfw, &width, &height);
    send(glfw, (event){EVENT_RESIZE, .x = width, .y = height, .density = across});
}

static void on_minimise(GLFWwindow *glfw, int minimised)
{
    if (minimised)
        on_resize(glfw, 0, 0);
    else
        send_size(glfw);
}

static void on_drop(GLFWwindow *glfw, int count, const char **paths)
{
    send(glfw, (event){EVENT_DROP, .paths = paths, .path_count = (size_t)count});
}

static void on_expose(GLFWwindow *glfw)
{
    send(glfw, (event){EVENT_EXPOSE});
}

static void on_close(GLFWwindow *glfw)
{
    send(glfw, (event){EVENT_CLOSE});
}

static void destroy(surface *s)
{
    mailbox_on_ring(s->params.mailbox, NULL);
    glfwTerminate();
    free(s);
}

static void wait(surface *s, double timeout_s)
{
    if (timeout_s > 0)
        glfwWaitEventsTimeout(timeout_s);
    else
        glfwPollEvents();
    mailbox_wait(s->params.mailbox, 0);
}

static void resize(surface *s, int width, int height)
{
    glfwSetWindowSize(((window *)s)->glfw, width, height);
    send_size(((window *)s)->glfw);
}

static void entitle(surface *s, const char *title)
{
    glfwSetWindowTitle(((window *)s)->glfw, title);
}

static fv_status bind(surface *s, fv_error *e)
{
    (void)s, (void)e;
    glBindFramebuffer(GL_FRAMEBUFFER, 0);
    return FV_OK;
}

static void present(surface *s)
{
    glfwSwapBuffers(((window *)s)->glfw);
}

static const surface_ops ops = {destroy, wait, resize, entitle, bind, present};

static void listen(window *w)
{
    glfwSetWindowUserPointer(w->glfw, w);
    glfwSetKeyCallback(w->glfw, on_key);
    glfwSetCharCallback(w->glfw, on_character);
    glfwSetCursorPosCallback(w->glfw, on_move);
    glfwSetCursorEnterCallback(w->glfw, on_enter);
    glfwSetMouseButtonCallback(w->glfw, on_button);
    glfwSetScrollCallback(w->glfw, on_wheel);
    glfwSetFramebufferSizeCallback(w->glfw, on_resize);
    glfwSetWindowContentScaleCallback(w->glfw, on_density);
    glfwSetWindowIconifyCallback(w->glfw, on_minimise);
    glfwSetDropCallback(w->glfw, on_drop);
    glfwSetWindowRefreshCallback(w->glfw, on_expose);
    glfwSetWindowCloseCallback(w->glfw, on_close);
    mailbox_on_ring(w->base.params.mailbox, glfwPostEmptyEvent);
}

/* At 150%, the usual size is more than a laptop's screen has. The size that was asked for stays. */
static void keep_on_screen(const window *w)
{
    GLFWmonitor *monitor = glfwGetPrimaryMonitor();
    int x = 0, y = 0, across = 0, down = 0, width, height, left, top, right, bottom;
    glfwGetWindowSize(w->glfw, &width, &height);
    if (monitor)
        glfwGetMonitorWorkarea(monitor, &x, &y, &across, &down);
    if (width <= w->base.params.width || across <= 0 || down <= 0)
        return;
    glfwGetWindowFrameSize(w->glfw, &left, &top, &right, &bottom);
    across -= left + right;
    down -= top + bottom;
    if (width <= across && height <= down)
        return;
    width = (int)fmax(fmin(width, across), w->base.params.width);
    height = (int)fmax(fmin(height, down), w->base.params.height);
    glfwSetWindowSize(w->glfw, width, height);
    glfwSetWindowPos(w->glfw, x + left + (int)fmax(across - width, 0) / 2,
                     y + top + (int)fmax(down - height, 0) / 2);
}

static fv_status fail_to_open(const char *cure, fv_error *e)
{
    const char *cause = NULL;
    glfwGetError(&cause);
    return fv_fail(e, FV_ERR_UNAVAILABLE,
                   "cannot open a window (%s); %s, or draw without one: --headless --screenshot "
                   "picture.png",
                   cause ? cause : "no reason given", cure);
}

fv_status window_create(const surface_params *params, surface **out, fv_error *e)
{
    window *w = calloc(1, sizeof *w);
    if (!w)
        return fv_fail_memory(e);
    w->base = (surface){&ops, *params};
    *out = &w->base;
    if (!glfwInit())
        return fail_to_open("run it on a desktop", e);
    glfwWindowHint(GLFW_CONTEXT_VERSION_MAJOR, 3);
    glfwWindowHint(GLFW_CONTEXT_VERSION_MINOR, 3);
    glfwWindowHint(GLFW_OPENGL_PROFILE, GLFW_OPENGL_CORE_PROFILE);
    glfwWindowHint(GLFW_DEPTH_BITS, 0);
    glfwWindowHint(GLFW_STENCIL_BITS, 0);
    glfwWindowHint(GLFW_ALPHA_BITS, 0);
    glfwWindowHint(GLFW_SCALE_TO_MONITOR, GLFW_TRUE);
    glfwWindowHint(GLFW_VISIBLE, !params->hidden);
    glfwWindowHintString(GLFW_X11_CLASS_NAME, "fringeview");
    glfwWindowHintString(GLFW_X11_INSTANCE_NAME, "fringeview");
    w->glfw = glfwCreateWindow(params->width, params->height, "fringeview", NULL, NULL);
    if (!w->glfw)
        return fail_to_open("install a graphics driver with OpenGL 3.3", e);
    keep_on_screen(w);
    glfwMakeContextCurrent(w->glfw);
    glfwSwapInterval(1);
    listen(w);
    send_size(w->glfw);
    return FV_OK;
}
