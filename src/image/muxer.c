#include "image/muxer.h"

#include "base/memory.h"
#include "image/format.h"

struct muxer {
    const struct format *format;
    struct muxer_state state;
    muxer_source *source;
    void *context;
    struct blob packet; /* The latest, while the format has more to write. */
    bool ended;
};

struct muxer *muxer_create(const struct encoding *encoding, muxer_source *source, void *context)
{
    struct muxer *muxer = NEW(struct muxer);
    muxer->format = format_of(encoding->format);
    muxer->state.encoding = *encoding;
    muxer->source = source;
    muxer->context = context;
    return muxer;
}

void muxer_destroy(struct muxer *muxer)
{
    if (muxer && muxer->state.context)
        muxer->format->destroy(muxer->state.context);
    if (muxer)
        blob_finish(&muxer->packet);
    free(muxer);
}

static bool write_next_packet(struct muxer *muxer, struct buffer *out, struct error *err)
{
    struct blob *packet = &muxer->packet;
    bool ok = muxer->source(muxer->context, packet, err) &&
              muxer->format->write_packet(&muxer->state, packet->data, packet->size, out, err);
    muxer->state.frame++;
    return ok;
}

static bool advance(struct muxer *muxer, struct buffer *out, struct error *err)
{
    struct muxer_state *state = &muxer->state;
    if (state->has_pending)
        return muxer->format->write_pending(state, out, err);
    if (state->frame < state->encoding.frames)
        return write_next_packet(muxer, out, err);
    muxer->ended = true;
    return !muxer->format->write_trailer || muxer->format->write_trailer(state, out, err);
}

bool muxer_read(struct muxer *muxer, struct buffer *out, struct error *err)
{
    for (size_t before = out->size; out->size == before && !muxer->ended;) {
        if (!advance(muxer, out, err))
            return false;
        if (!muxer->state.has_pending)
            blob_finish(&muxer->packet);
    }
    return true;
}
