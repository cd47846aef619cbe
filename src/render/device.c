#include "render/device.h"

#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"
#include "base/text.h"

enum { MAX_DEVICES = 32, KEPT_FENCES = 256 };

struct listing {
    EGLDeviceEXT devices[MAX_DEVICES];
    bool software[MAX_DEVICES];
    EGLint count;
};

/* The surfaceless platform cannot choose among devices, so they are listed instead. Mesa lists
 * llvmpipe too. */
static void list_devices(struct listing *listing)
{
    PFNEGLQUERYDEVICESEXTPROC query =
        (PFNEGLQUERYDEVICESEXTPROC)eglGetProcAddress("eglQueryDevicesEXT");
    PFNEGLQUERYDEVICESTRINGEXTPROC describe =
        (PFNEGLQUERYDEVICESTRINGEXTPROC)eglGetProcAddress("eglQueryDeviceStringEXT");
    if (!query || !describe || !query(MAX_DEVICES, listing->devices, &listing->count))
        listing->count = 0;
    for (EGLint i = 0; i < listing->count; i++) {
        const char *extensions = describe(listing->devices[i], EGL_EXTENSIONS);
        listing->software[i] = extensions && strstr(extensions, "EGL_MESA_device_software");
    }
}

static bool open_device(struct device *device, const struct listing *listing, EGLint index,
                        struct error *err)
{
    static const EGLint version[] = {EGL_CONTEXT_MAJOR_VERSION,
                                     3,
                                     EGL_CONTEXT_MINOR_VERSION,
                                     2,
                                     EGL_CONTEXT_OPENGL_RESET_NOTIFICATION_STRATEGY,
                                     EGL_LOSE_CONTEXT_ON_RESET,
                                     EGL_NONE};
    device_finish(device);
    device->display = eglGetPlatformDisplay(EGL_PLATFORM_DEVICE_EXT, listing->devices[index], NULL);
    if (!device->display || !eglInitialize(device->display, NULL, NULL))
        return fail(err, ERR_INTERNAL,
                    "EGL cannot open device %d (error 0x%x); install the packages libegl-mesa0 and "
                    "libgl1-mesa-dri, or the GPU's driver",
                    index, eglGetError());
    eglBindAPI(EGL_OPENGL_ES_API);
    device->context = eglCreateContext(device->display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, version);
    if (!device->context ||
        !eglMakeCurrent(device->display, EGL_NO_SURFACE, EGL_NO_SURFACE, device->context))
        return fail(
            err, ERR_INTERNAL,
            "device %d has no OpenGL ES 3.2, which geometry shaders need (error 0x%x); install "
            "libgl1-mesa-dri and use --device software",
            index, eglGetError());
    /* Mesa quietly gives llvmpipe for a card that it has no driver for. */
    return listing->software[index] ||
           !strstr((const char *)glGetString(GL_RENDERER), "llvmpipe") ||
           fail(err, ERR_INTERNAL, "device %d has no driver of its own; install the GPU's driver",
                index);
}

static bool open_first(struct device *device, const struct listing *listing, bool software,
                       struct error *err)
{
    struct error first = {0};
    for (EGLint i = 0; i < listing->count; i++)
        if (listing->software[i] == software && open_device(device, listing, i, &first))
            return true;
    if (first.code != ERR_NONE)
        return fail_with(err, &first);
    return fail(
        err, ERR_INTERNAL, "%s",
        software ? "EGL lists no software renderer; install the packages libegl-mesa0 and "
                   "libgl1-mesa-dri"
                 : "--device gpu: EGL lists no GPU; install its EGL driver and give this process "
                   "its device files, or use --device auto");
}

static bool open_numbered(struct device *device, const struct listing *listing, const char *choice,
                          struct error *err)
{
    char *end;
    long index = strtol(choice, &end, 10);
    if (*end == '\0' && end != choice && index >= 0 && index < listing->count)
        return open_device(device, listing, (EGLint)index, err);
    struct buffer known = {0};
    buffer_printf(&known, "auto, software, gpu");
    for (EGLint i = 0; i < listing->count; i++)
        buffer_printf(&known, ", %d (%s)", i, listing->software[i] ? "software" : "a GPU");
    error_record(err, ERR_BAD_VALUE, "--device must be one of %s, not \"%s\"", (char *)known.data,
                 choice);
    buffer_finish(&known);
    return false;
}

bool device_init(struct device *device, const char *choice, struct error *err)
{
    struct listing listing = {0};
    *device = (struct device){0};
    list_devices(&listing);
    if (strcmp(choice, "auto") == 0)
        return open_first(device, &listing, false, &(struct error){0}) ||
               open_first(device, &listing, true, err);
    if (strcmp(choice, "software") == 0 || strcmp(choice, "gpu") == 0)
        return open_first(device, &listing, strcmp(choice, "software") == 0, err);
    return open_numbered(device, &listing, choice, err);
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

struct device_name device_name(void)
{
    struct device_name name;
    text_copy(name.renderer, sizeof name.renderer, (const char *)glGetString(GL_RENDERER));
    text_copy(name.version, sizeof name.version, (const char *)glGetString(GL_VERSION));
    return name;
}

/* llvmpipe frees a scene's fence as soon as it looks signalled, while a rasteriser thread may still
 * be unlocking it, which corrupts the heap. A sync object keeps the fence until long after that. */
void device_flush(void)
{
    static GLsync recent[KEPT_FENCES];
    static size_t next;
    glDeleteSync(recent[next]);
    recent[next] = glFenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0);
    next = (next + 1) % KEPT_FENCES;
    glFlush();
}

bool device_check(struct error *err)
{
    static GLenum code;
    if (code == GL_NO_ERROR)
        code = glGetGraphicsResetStatus() == GL_NO_ERROR ? glGetError() : GL_CONTEXT_LOST;
    if (code == GL_OUT_OF_MEMORY || code == GL_CONTEXT_LOST)
        return fail(err, ERR_WORKER_LOST, "the renderer %s; try again",
                    code == GL_CONTEXT_LOST ? "lost its context" : "ran out of memory");
    return code == GL_NO_ERROR || fail(err, ERR_INTERNAL, "the renderer gave GL error 0x%x", code);
}

void *device_map(GLenum target, size_t size, GLbitfield access, struct error *err)
{
    void *memory = glMapBufferRange(target, 0, (GLsizeiptr)size, access);
    if (!memory && device_check(err))
        error_record(err, ERR_INTERNAL, "the renderer cannot map a buffer");
    return memory;
}

void device_begin_feedback(GLenum primitive)
{
    /* Drawing needs a complete framebuffer even when nothing reaches it. */
    static GLuint empty;
    if (!empty) {
        glGenFramebuffers(1, &empty);
        glBindFramebuffer(GL_FRAMEBUFFER, empty);
        glFramebufferParameteri(GL_FRAMEBUFFER, GL_FRAMEBUFFER_DEFAULT_WIDTH, 1);
        glFramebufferParameteri(GL_FRAMEBUFFER, GL_FRAMEBUFFER_DEFAULT_HEIGHT, 1);
    }
    glBindFramebuffer(GL_FRAMEBUFFER, empty);
    glEnable(GL_RASTERIZER_DISCARD);
    glBeginTransformFeedback(primitive);
}

void device_end_feedback(void)
{
    glEndTransformFeedback();
    glDisable(GL_RASTERIZER_DISCARD);
}
