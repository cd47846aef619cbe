#include "import/reader.h"

#include <string.h>

#include "base/buffer.h"
#include "base/macros.h"
#include "import/archive/bundle.h"
#include "import/sniff.h"
#include "import/texture/texture.h"

static const struct reader *const readers[] = {
    &gltf_reader, &threemf_reader, &stl_reader, &obj_reader,
    &ply_reader,  &off_reader,     &fbx_reader, &collada_reader,
};

static const struct reader *choose_reader(struct bytes bytes)
{
    const struct reader *chosen = NULL;
    enum match best = MATCH_NONE;
    for (size_t i = 0; i < LENGTH(readers) && best != MATCH_CERTAIN; i++) {
        enum match match = readers[i]->match(bytes);
        if (match > best) {
            best = match;
            chosen = readers[i];
        }
    }
    /* Binary STL has no signature, so a guess at it yields to any other format's. */
    return best == MATCH_POSSIBLE && sniff_signature(bytes) ? NULL : chosen;
}

enum match reader_match(struct bytes bytes)
{
    const struct reader *reader = choose_reader(bytes);
    return reader ? reader->match(bytes) : MATCH_NONE;
}

static bool refuse(struct bytes bytes, struct error *err)
{
    struct buffer titles = {0};
    for (size_t i = 0; i < LENGTH(readers); i++)
        buffer_printf(&titles, "%s%s", i ? ", " : "", readers[i]->title);
    error_record(err, bytes.size ? ERR_MODEL_UNREADABLE : ERR_MODEL_EMPTY,
                 "the file %s. Send a model in one of these formats: %s", sniff_describe(bytes),
                 (const char *)titles.data);
    buffer_finish(&titles);
    return false;
}

static bool is_utf16(struct bytes bytes)
{
    return bytes.size > 2 &&
           (!memcmp(bytes.data, "\xff\xfe", 2) || !memcmp(bytes.data, "\xfe\xff", 2));
}

/* By hand because iconv loads its converters from files, which the sandbox denies. */
static struct bytes decode_utf16(struct bytes bytes, struct buffer *utf8)
{
    size_t high = bytes.data[0] == 0xff, size = 0;
    uint8_t *out = buffer_reserve(utf8, bytes.size / 2 * 3);
    for (size_t i = 2; i + 1 < bytes.size; i += 2) {
        unsigned unit = (unsigned)bytes.data[i + high] << 8 | bytes.data[i + !high];
        if (unit >= 0x800)
            out[size++] = (uint8_t)(0xe0 | unit >> 12);
        if (unit >= 0x80)
            out[size++] = (uint8_t)((unit >= 0x800 ? 0x80 : 0xc0) | (unit >> 6 & 0x3f));
        out[size++] = (uint8_t)(unit >= 0x80 ? 0x80 | (unit & 0x3f) : unit);
    }
    return (struct bytes){out, size};
}

struct bytes bytes_as_utf8(struct bytes text, struct buffer *utf8)
{
    return is_utf16(text) ? decode_utf16(text, utf8) : text;
}

static bool read_model(const struct source *source, struct builder *builder, struct error *err)
{
    struct source decoded = *source;
    struct buffer utf8 = {0};
    const struct reader *reader = choose_reader(source->model.bytes);
    if (is_utf16(source->model.bytes) &&
        (!reader || reader->match(source->model.bytes) != MATCH_CERTAIN)) {
        decoded.model.bytes = decode_utf16(source->model.bytes, &utf8);
        reader = choose_reader(decoded.model.bytes);
    }
    if (reader)
        builder_set_format(builder, reader->format, reader->up);
    bool ok = reader ? reader->read(&decoded, builder, err) : refuse(decoded.model.bytes, err);
    buffer_finish(&utf8);
    return ok;
}

bool reader_run(const struct source *source, struct builder *builder, struct error *err)
{
    struct bundle bundle = {0};
    struct texture_cache textures = {0};
    struct source opened = *source;
    opened.textures = &textures;
    bool ok = bundle_open(&bundle, &opened, err) && read_model(&opened, builder, err);
    texture_cache_finish(&textures);
    bundle_finish(&bundle);
    return ok;
}

bool reader_flatten(const struct source *source, struct blob *flat, struct error *err)
{
    struct builder *builder = builder_create(source->limits->max_triangles);
    if (source->to_keep)
        builder_add_levels(builder);
    bool ok = reader_run(source, builder, err) && builder_write(builder, flat, err);
    builder_destroy(builder);
    return ok;
}
