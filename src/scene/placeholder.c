#include "scene/placeholder.h"

#include "base/macros.h"

bool placeholder_is_wanted(const struct timeline *request, const struct error *cause)
{
    if (request->scene.on_error != ON_ERROR_IMAGE || scene_exports_geometry(&request->scene))
        return false;
    switch (cause->code) {
    case ERR_MESH_NOT_FOUND:
    case ERR_MESH_DAMAGED:
    case ERR_MODEL_UNREADABLE:
    case ERR_MODEL_EMPTY:
    case ERR_MODEL_WARNING:
    case ERR_SOURCE_FAILED:
    case ERR_SOURCE_TIMEOUT:
        return true;
    case ERR_LIMIT:
        return !cause->pointer[0]; /* With a pointer, a field is at fault and not the model. */
    default:
        return false;
    }
}

/* A small translucent grey cube, which shows on a light or a dark page. */
static json_t *look(void)
{
    return json_pack("{ss s{ss} s{si si sf ss}}", "mesh", DEMO_PREFIX "cube", "material", "color",
                     "#99999966", "camera", "yaw", 30, "pitch", 20, "zoom", 0.4, "projection",
                     "orthographic");
}

bool placeholder_init(struct timeline *placeholder, const struct fields *fields,
                      const struct timeline *request, const struct catalog *catalog,
                      const struct request_limits *limits, struct error *err)
{
    static const char *const kept[] = {"width", "height", "format", "quality", "background"};
    const struct sequence *sequence = &request->scene.sequence;
    struct fields own = {0};
    for (size_t i = 0; i < LENGTH(kept); i++)
        fields_copy(&own, fields, kept[i]);

    /* One frame is enough, except that the size of a sheet depends on its cells. */
    json_t *object = look();
    bool has_cells = request->scene.format == FORMAT_SHEET && sequence->frames > 0;
    if (request->is_sequence)
        json_object_set_new(object, "sequence",
                            json_pack("{si sI sI}", "turns", 0, "frames",
                                      (json_int_t)(has_cells ? sequence->count : 1), "columns",
                                      (json_int_t)(has_cells ? sequence->columns : 1)));
    *placeholder = (struct timeline){0};
    bool ok = fields_add_object(&own, object, err) &&
              request_parse(&own, catalog, limits, placeholder, err);
    json_decref(object);
    fields_finish(&own);
    return ok;
}
