#include "render/capture.h"

#include "base/memory.h"
#include "render/draw_list.h"
#include "render/lighting_pass.h"
#include "render/records.h"

enum { GROUP_TRIANGLES = 1 << 14 };

/* A triangle thinner than this, in effect space, is a rounded-off line or point. */
#define MIN_HEIGHT 1e-7

struct capture {
    const struct frame_state *state;
    const struct capture_desc *desc;
    struct lighting_pass colors;
    struct captured *triangles;
};

/* Twice the area, as a normal. */
static struct vec area_of(struct vec a, struct vec b, struct vec c)
{
    return vec_cross(vec_sub(b, a), vec_sub(c, a));
}

static bool has_area(const struct vec corners[3])
{
    double longest = 0;
    for (int i = 0; i < 3; i++)
        longest = fmax(longest, vec_length(vec_sub(corners[i], corners[(i + 1) % 3])));
    return vec_length(area_of(corners[0], corners[1], corners[2])) > MIN_HEIGHT * longest;
}

static struct vec vec_of(quad v)
{
    return (struct vec){v[0], v[1], v[2]};
}

static bool convert(const struct capture *capture, const struct draw *draw, size_t triangle,
                    struct captured *out)
{
    const struct instance *instance = &capture->state->instances[0];
    struct quad_matrix placement = draw_placement(draw);
    struct vec corners[3];
    for (size_t i = 0; i < 3; i++) {
        const float *at = draw_position(draw, draw_index(draw, triangle, i));
        const float *toward = draw_normal(draw, triangle, i);
        corners[i] = vec_of(quad_transform(&placement, at[0], at[1], at[2]));
        struct vec place = view_to_file(capture->state->scene, &instance->space, corners[i]);
        struct vec normal = vec_of(quad_turn(&placement, toward[0], toward[1], toward[2]));
        vec_to_floats(vec_sub(place, capture->desc->origin), out->corners[i]);
        vec_to_floats(basis_leave(&instance->upright, vec_length(normal) > 0
                                                          ? vec_unit(normal)
                                                          : (struct vec){0, 1, 0}),
                      out->normals[i]);
    }
    struct vec area = area_of(vec_from_floats(out->corners[0]), vec_from_floats(out->corners[1]),
                              vec_from_floats(out->corners[2]));
    vec_to_floats(vec_unit(area), out->face_normal);
    return has_area(corners) && vec_length(area) > 0;
}

/* Runs the material and the effect's shade function at each corner. */
static bool find_colors(struct capture *capture, const struct draw *draw, size_t first,
                        size_t count, struct error *err)
{
    struct shader_key key = lighting_key(capture->state, draw, FEATURE_EXPORT);
    size_t slots = roundup(3 * count, 4);
    quad_bits *records =
        lighting_pass_map(&capture->colors, slots, slots * shader_key_layout(&key).size, 2, err);
    if (!records)
        return false;
    records_write_corners(draw, &key, first, count, records);
    lighting_pass_unmap();
    if (!lighting_pass_draw(capture->state, draw, &key,
                            &(struct lighting_range){.slot_count = slots}, err))
        return false;
    lighting_pass_read(&capture->colors);
    return true;
}

/* The first output has the high byte of each channel, and the second the low one. */
static void take_colors(const struct lighting_pass *colors, size_t triangle, struct captured *out)
{
    for (size_t k = 0; k < 3; k++) {
        quad color = quad_from_pixel(lighting_pass_output(colors, 0, 3 * triangle + k)) * 256 +
                     quad_from_pixel(lighting_pass_output(colors, 1, 3 * triangle + k));
        for (int c = 0; c < 4; c++)
            out->colors[k][c] = (uint16_t)color[c];
    }
}

static bool capture_group(struct capture *capture, const struct draw *draw, size_t first,
                          struct error *err)
{
    const struct capture_desc *desc = capture->desc;
    size_t count = MIN(GROUP_TRIANGLES, draw->count - first), kept = 0;
    if (desc->with_colors && !find_colors(capture, draw, first, count, err))
        return false;
    for (size_t i = 0; i < count; i++) {
        if (desc->with_colors)
            take_colors(&capture->colors, i, &capture->triangles[kept]);
        kept += convert(capture, draw, first + i, &capture->triangles[kept]);
    }
    return desc->sink(desc->context, capture->triangles, kept, err);
}

static bool capture_draws(void *context, const struct draw *draws, size_t count, struct error *err)
{
    struct capture *capture = context;
    for (const struct draw *draw = draws; draw < draws + count; draw++) {
        bool wanted =
            draw->primitive == MESH_TRIANGLES && (draw->pass || !capture->desc->pieces_only);
        for (size_t first = 0; wanted && first < draw->count; first += GROUP_TRIANGLES)
            if (!capture_group(capture, draw, first, err))
                return false;
    }
    return true;
}

bool capture_run(const struct frame_state *state, const struct capture_desc *desc,
                 struct error *err)
{
    struct capture capture = {state, desc,
                              .triangles = memory_alloc(GROUP_TRIANGLES, sizeof(struct captured))};
    bool ok = draw_list_visit(state, capture_draws, &capture, err);
    lighting_pass_finish(&capture.colors);
    free(capture.triangles);
    return ok;
}
