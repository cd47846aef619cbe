#include "service/encoder.h"

#include "base/channel.h"
#include "service/encoder_main.h"

static bool fail_channel(enum channel_result result, struct error *err)
{
    if (result == CHANNEL_TIMEOUT)
        return fail(err, ERR_DEADLINE,
                    "a frame was not encoded within --timeout; try again, or ask for fewer pixels");
    if (result == CHANNEL_ABANDONED)
        return fail(err, ERR_CLIENT_LEFT, "the client closed its connection");
    return fail(err, ERR_WORKER_LOST, "the video encoder was lost; try again");
}

bool encoder_init(struct encoder *encoder, const struct encoding *encoding, double timeout_s,
                  struct error *err)
{
    struct encoder_desc desc = {*encoding, timeout_s * encoding->frames};
    return child_init(&encoder->child, ENCODER_COMMAND, (char *[]){NULL}, err) &&
           (channel_send(encoder->child.channel, &desc, sizeof desc, NULL) ||
            fail_channel(CHANNEL_CLOSED, err));
}

void encoder_finish(struct encoder *encoder)
{
    child_finish(&encoder->child, 0);
}

static bool run(struct encoder *encoder, struct channel_fds fds, const struct deadline *deadline,
                struct error *err)
{
    struct error answer;
    if (!channel_send(encoder->child.channel, "", 1, &fds))
        return fail_channel(CHANNEL_CLOSED, err);
    enum channel_result result =
        channel_await(encoder->child.channel, &answer, sizeof answer, &fds, deadline);
    channel_close_fds(&fds);
    if (result != CHANNEL_OK)
        return fail_channel(result, err);
    return answer.code == ERR_NONE || fail_with(err, &answer);
}

bool encoder_compress(struct encoder *encoder, struct blob *frame, const struct deadline *deadline,
                      struct error *err)
{
    struct blob packet;
    bool ok = blob_begin(&packet, BLOB_IN_MEMORY, err);
    struct channel_fds fds = {ENCODER_FD_COUNT,
                              {[ENCODER_FRAME_FD] = frame->fd, [ENCODER_PACKET_FD] = packet.fd}};
    ok = ok && run(encoder, fds, deadline, err);
    blob_finish(frame);
    if (ok)
        return blob_adopt_sealed(frame, packet.fd, err);
    blob_finish(&packet);
    return false;
}
