#include "service/encoder_main.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/blob.h"
#include "base/channel.h"
#include "base/child.h"
#include "base/clock.h"
#include "base/macros.h"
#include "image/h264.h"
#include "image/yuv.h"
#include "import/sandbox/sandbox.h"

/* This is several times what the largest frames need. */
#define MEMORY_BYTES (512 * MIB)

static bool compress(struct h264 *h264, size_t frame_size, const struct channel_fds *fds,
                     struct error *err)
{
    void *frame = mmap(NULL, frame_size, PROT_READ, MAP_PRIVATE, fds->fds[ENCODER_FRAME_FD], 0);
    if (frame == MAP_FAILED)
        return fail_errno(err, "map a frame");
    struct buffer units = {0};
    struct blob packet = {.fd = fds->fds[ENCODER_PACKET_FD]};
    bool ok = h264_encode(h264, frame, &units, err) &&
              blob_write(&packet, units.data, units.size, err) && blob_seal(&packet, err);
    blob_finish(&packet);
    buffer_finish(&units);
    munmap(frame, frame_size);
    close(fds->fds[ENCODER_FRAME_FD]);
    return ok;
}

void encoder_main(void)
{
    /* A service manager signals every process at once, and the daemon still has work to finish. */
    signal(SIGTERM, SIG_IGN);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    prctl(PR_SET_NAME, "facetd-encoder");
    struct encoder_desc desc;
    struct channel_fds fds;
    if (channel_receive(CHILD_CHANNEL, &desc, sizeof desc, &fds, NO_DEADLINE) != CHANNEL_OK)
        _exit(EXIT_FAILURE);

    struct error err = {0};
    struct sandbox_limits limits = {
        .memory_bytes = MEMORY_BYTES, .file_bytes = MEMORY_BYTES, .cpu_s = desc.cpu_s};
    struct h264 *h264 = sandbox_enter(&limits, &err) ? h264_create(&desc.encoding) : NULL;
    size_t frame_size = yuv_size(desc.encoding.width, desc.encoding.height);
    while (channel_receive(CHILD_CHANNEL, &(char){0}, 1, &fds, NO_DEADLINE) == CHANNEL_OK) {
        if (err.code == ERR_NONE)
            compress(h264, frame_size, &fds, &err);
        channel_send(CHILD_CHANNEL, &err, sizeof err, NULL);
    }
    h264_destroy(h264);
    /* A sanitizer's leak check at exit could not run in the sandbox. */
    _exit(EXIT_SUCCESS);
}
