#include "render/casting.h"

bool casting_run(struct stage *stage, struct error *err)
{
    struct selection selection = {.stage = stage};
    bool ok = true;
    for (size_t i = 0; ok && i < stage->actor_count; i++) {
        selection.actor = &stage->actors[i];
        ok = casting_add_surface(&selection, err) && casting_add_pieces(&selection, err);
    }
    if (ok) {
        glBindBuffer(GL_ELEMENT_ARRAY_BUFFER, stage->studio->chosen);
        glBufferData(GL_ELEMENT_ARRAY_BUFFER, (GLsizeiptr)selection.indices.size,
                     selection.indices.data, GL_STREAM_DRAW);
    }
    buffer_finish(&selection.indices);
    return ok;
}
