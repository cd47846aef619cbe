#include "image/reel.h"

#include "base/memory.h"
#include "image/format.h"

struct reel {
    const struct format *format;
    struct joining joining;
    reel_source *source;
    void *context;
    bool ended;
};

struct reel *reel_create(const struct encoding *encoding, reel_source *source, void *context)
{
    struct reel *reel = NEW(struct reel);
    reel->format = format_of(encoding->format);
    reel->joining.encoding = *encoding;
    reel->source = source;
    reel->context = context;
    return reel;
}

void reel_destroy(struct reel *reel)
{
    if (reel && reel->joining.state)
        reel->format->release(reel->joining.state);
    free(reel);
}

static bool add_next_part(struct reel *reel, struct buffer *out, struct error *err)
{
    struct blob part = {0};
    bool ok = reel->source(reel->context, &part, err) &&
              reel->format->add(&reel->joining, part.data, part.size, out, err);
    blob_finish(&part);
    reel->joining.frame++;
    return ok;
}

static bool advance(struct reel *reel, struct buffer *out, struct error *err)
{
    struct joining *joining = &reel->joining;
    if (joining->behind)
        return reel->format->catch_up(joining, out, err);
    if (joining->frame < joining->encoding.frames)
        return add_next_part(reel, out, err);
    reel->ended = true;
    return !reel->format->end || reel->format->end(joining, out, err);
}

bool reel_read(struct reel *reel, struct buffer *out, struct error *err)
{
    for (size_t before = out->size; out->size == before && !reel->ended;)
        if (!advance(reel, out, err))
            return false;
    return true;
}
