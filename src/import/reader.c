#include "import/reader.h"

#include <string.h>

#include "base/buffer.h"
#include "base/macros.h"
#include "import/scanner.h"
#include "import/sniff.h"

static const struct reader *const readers[] = {
    &gltf_reader, &threemf_reader, &stl_reader,     &obj_reader,  &ply_reader,
    &off_reader,  &fbx_reader,     &collada_reader, &step_reader, &threeds_reader,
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

bool reader_read(const struct source *source, struct builder *builder, struct error *err)
{
    struct source decoded = *source;
    struct buffer utf8 = {0};
    const struct reader *reader = choose_reader(source->model.bytes);
    if (bytes_are_utf16(source->model.bytes) &&
        (!reader || reader->match(source->model.bytes) != MATCH_CERTAIN)) {
        decoded.model.bytes = bytes_as_utf8(source->model.bytes, &utf8);
        reader = choose_reader(decoded.model.bytes);
    }
    if (reader)
        builder_set_format(builder, reader->format, reader->up);
    bool ok = reader ? reader->read(&decoded, builder, err) : refuse(decoded.model.bytes, err);
    buffer_finish(&utf8);
    return ok;
}
