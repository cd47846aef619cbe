#include "render/device.h"

#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GLES3/gl32.h>
#include <stddef.h>

bool device_init(struct device *device, struct error *err)
{
    static const EGLint version[] = {EGL_CONTEXT_MAJOR_VERSION, 3, EGL_CONTEXT_MINOR_VERSION, 2,
                                     EGL_NONE};
    *device = (struct device){
        .display = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, EGL_DEFAULT_DISPLAY, NULL)};
    if (!device->display || !eglInitialize(device->display, NULL, NULL))
        return fail(err, ERR_INTERNAL,
                    "EGL has no surfaceless display (error 0x%x); install the packages "
                    "libegl-mesa0 and libgl1-mesa-dri",
                    eglGetError());
    eglBindAPI(EGL_OPENGL_ES_API);
    device->context = eglCreateContext(device->display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, version);
    if (!device->context ||
        !eglMakeCurrent(device->display, EGL_NO_SURFACE, EGL_NO_SURFACE, device->context))
        return fail(err, ERR_INTERNAL,
                    "the driver has no OpenGL ES 3.2, which geometry shaders need (error 0x%x); "
                    "install libgl1-mesa-dri and set LIBGL_ALWAYS_SOFTWARE=1 to use llvmpipe",
                    eglGetError());
    return true;
}

void device_finish(struct device *device)
{
    if (device->context) {
        eglMakeCurrent(device->display, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT);
        eglDestroyContext(device->display, device->context);
    }
    /* No eglTerminate: it unloads the driver, and what that has allocated then counts as leaked. */
    *device = (struct device){0};
}

const char *device_renderer(void)
{
    return (const char *)glGetString(GL_RENDERER);
}

const char *device_version(void)
{
    return (const char *)glGetString(GL_VERSION);
}

bool device_check(struct error *err)
{
    GLenum code = glGetError();
    if (code == GL_OUT_OF_MEMORY)
        return fail(err, ERR_WORKER_LOST, "the renderer ran out of memory; lower --resident-mb");
    return code == GL_NO_ERROR || fail(err, ERR_INTERNAL, "the renderer gave GL error 0x%x", code);
}
