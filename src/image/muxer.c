#include "image/muxer.h"

#include "base/memory.h"
#include "image/format.h"

struct muxer {
    const struct format *format;
    struct joining joining;
    muxer_source *source;
    void *context;
    bool ended;
};

struct muxer *muxer_create(const struct encoding *encoding, muxer_source *source, void *context)
{
    struct muxer *muxer = NEW(struct muxer);
    muxer->format = format_of(encoding->format);
    muxer->joining.encoding = *encoding;
    muxer->source = source;
    muxer->context = context;
    return muxer;
}

void muxer_destroy(struct muxer *muxer)
{
    if (muxer && muxer->joining.state)
        muxer->format->release(muxer->joining.state);
    free(muxer);
}

static bool add_next_part(struct muxer *muxer, struct buffer *out, struct error *err)
{
    struct blob part = {0};
    bool ok = muxer->source(muxer->context, &part, err) &&
              muxer->format->add(&muxer->joining, part.data, part.size, out, err);
    blob_finish(&part);
    muxer->joining.frame++;
    return ok;
}

static bool advance(struct muxer *muxer, struct buffer *out, struct error *err)
{
    struct joining *joining = &muxer->joining;
    if (joining->behind)
        return muxer->format->catch_up(joining, out, err);
    if (joining->frame < joining->encoding.frames)
        return add_next_part(muxer, out, err);
    muxer->ended = true;
    return !muxer->format->end || muxer->format->end(joining, out, err);
}

bool muxer_read(struct muxer *muxer, struct buffer *out, struct error *err)
{
    for (size_t before = out->size; out->size == before && !muxer->ended;)
        if (!advance(muxer, out, err))
            return false;
    return true;
}
