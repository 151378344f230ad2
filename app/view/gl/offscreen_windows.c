/* Windows has no context without a window, so this one has a hidden window. */
#include "view/gl/offscreen.h"

#include "core/error.h"

#define GLFW_INCLUDE_NONE
#include <GLFW/glfw3.h>

fv_status offscreen_create(bool prefer_cuda, offscreen **out, fv_error *e)
{
    (void)prefer_cuda; /* the driver chooses; see cli/graphics_card_windows.c */
    GLFWwindow *window = NULL;
    if (glfwInit()) {
        glfwWindowHint(GLFW_CONTEXT_VERSION_MAJOR, 3);
        glfwWindowHint(GLFW_CONTEXT_VERSION_MINOR, 3);
        glfwWindowHint(GLFW_OPENGL_PROFILE, GLFW_OPENGL_CORE_PROFILE);
        glfwWindowHint(GLFW_VISIBLE, GLFW_FALSE);
        window = glfwCreateWindow(1, 1, "fringeview", NULL, NULL);
    }
    *out = (offscreen *)window;
    if (window) {
        glfwMakeContextCurrent(window);
        return FV_OK;
    }
    const char *cause = NULL;
    glfwGetError(&cause);
    fv_describe(e,
                "cannot make a hidden window with OpenGL 3.3 (%s); install the graphics card's "
                "driver, or use fringeview export",
                cause ? cause : "no reason given");
    glfwTerminate();
    return FV_ERR_UNAVAILABLE;
}

void offscreen_destroy(offscreen *o)
{
    if (o)
        glfwTerminate();
}
