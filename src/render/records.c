#include "render/records.h"

#include "render/interpolator.h"

/* A material rougher than this has no reflection sharp enough to alias. */
#define MATTE_ROUGHNESS 0.45f

enum { N = BATCH_POINTS };

struct writer {
    struct point_batch batch;
    struct record_layout layout;
    bool has_tangents, has_curvature;
    bool is_sharp; /* A point stands for a whole pixel, so colour maps are worth a second tap. */
    quad_bits *records; /* Where the batch's go. */

    /* What their first two texels hold, as struct PointRecord has it. */
    float positions[3][N], normals[3][N];
    float open[N], lit[N], curvatures[N];
    int32_t tangents[N];
};

static void writer_init(struct writer *writer, const struct draw *draw,
                        const struct shader_key *key, quad_bits *records)
{
    bool is_lit = draw->primitive == MESH_TRIANGLES && !(key->features & FEATURE_EXPORT);
    writer->batch.draw = draw;
    writer->layout = shader_key_layout(key);
    writer->has_tangents = is_lit && (draw->maps[MAP_NORMAL] || draw->maps[MAP_CLEARCOAT_NORMAL] ||
                                      key->features & FEATURE_ANISOTROPY);
    writer->has_curvature = is_lit && (draw->material.roughness < MATTE_ROUGHNESS ||
                                       draw->maps[MAP_METALLIC_ROUGHNESS] || draw->shaded ||
                                       key->features & FEATURE_CLEARCOAT);
    writer->is_sharp = false;
    writer->records = records;
    for (size_t i = 0; i < N; i++) {
        writer->open[i] = writer->lit[i] = 1;
        writer->curvatures[i] = 0;
        writer->tangents[i] = pack_direction(0, 0, 0, 0);
        writer->batch.is_front[i] = true;
    }
}

static void write_attributes(struct writer *writer)
{
    struct point_batch *batch = &writer->batch;
    const struct record_layout *layout = &writer->layout;
    size_t size = (size_t)layout->size;
    interpolate_positions(batch, writer->positions);
    interpolate_normals(batch, writer->normals);
    if (writer->has_curvature)
        interpolate_curvatures(batch, writer->curvatures);
    if (layout->maps || writer->has_tangents)
        interpolator_load_uvs(batch);
    if (writer->has_tangents)
        interpolate_tangents(batch, writer->tangents);
    if (layout->color)
        interpolate_varying(batch, VARYING_COLOR, writer->records + layout->color, size);
    if (layout->rest)
        interpolate_varying(batch, VARYING_REST, writer->records + layout->rest, size);
    if (!layout->piece)
        return;
    interpolate_varying(batch, VARYING_DATA, writer->records + layout->piece, size);
    for (size_t i = 0; i < batch->count; i++)
        writer->records[i * size + layout->piece + 1] =
            (quad_bits)quad_load(batch->draw->emitted[batch->vertices[2][i]].piece);
}

static bool same_lookup(const struct draw *draw, size_t kind, size_t other)
{
    const struct mesh_map *a = &draw->material.maps[kind], *b = &draw->material.maps[other];
    bool same = draw->maps[kind] == draw->maps[other] && a->uv_set == b->uv_set &&
                a->nearest == b->nearest && a->wrap[0] == b->wrap[0] && a->wrap[1] == b->wrap[1];
    for (int i = 0; same && i < 6; i++)
        same = a->transform[i / 3][i % 3] == b->transform[i / 3][i % 3];
    return same;
}

/* Fills in a row of `texels` for each of the first `kinds`. A missing map reads as white. */
static ALWAYS_INLINE void look_up_maps(const struct writer *writer, size_t kinds,
                                       uint32_t (*texels)[N])
{
    const struct draw *draw = writer->batch.draw;
    struct sampler_points points[2];
    bool has_points[2] = {false, false};
    for (size_t kind = 0; kind < kinds; kind++) {
        if (kind >= MAP_COUNT || !draw->maps[kind]) {
            memset(texels[kind], 255, sizeof *texels);
            continue;
        }
        size_t first = 0;
        while (first < kind && !same_lookup(draw, kind, first))
            first++;
        if (first < kind) {
            memcpy(texels[kind], texels[first], sizeof *texels);
            continue;
        }
        const struct mesh_map *map = &draw->material.maps[kind];
        if (!has_points[map->uv_set])
            interpolate_uvs(&writer->batch, map->uv_set, &points[map->uv_set]);
        has_points[map->uv_set] = true;
        bool shows_detail = writer->is_sharp && (kind == MAP_BASE_COLOR || kind == MAP_EMISSIVE);
        sampler_read(draw->maps[kind], map, shows_detail ? SAMPLER_ANISOTROPIC : SAMPLER_BILINEAR,
                     &points[map->uv_set], writer->batch.count, texels[kind]);
    }
}

/* Writes one texel of each record, from a row for each of its words. */
static ALWAYS_INLINE void write_texels(const struct writer *writer, size_t texel,
                                       uint32_t (*rows)[N])
{
    uint32_t words[4 * N];
    for (size_t i = 0; i < N; i++)
        for (size_t k = 0; k < 4; k++)
            words[4 * i + k] = rows[k][i];
    quad_bits *records = writer->records + texel;
    size_t count = writer->batch.count, size = (size_t)writer->layout.size;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        memcpy(records + i * size, words + 4 * i, sizeof *records);
}

/* Writes the first two texels and the maps, and moves on to the next batch. */
VECTORISED static void finish_batch(struct writer *writer)
{
    uint32_t rows[roundup(MAP_COUNT, 4)][N];
    memcpy(rows, writer->positions, sizeof writer->positions);
    for (size_t i = 0; i < N; i++)
        rows[3][i] =
            (uint32_t)(pack_share(writer->open[i]) | pack_share(writer->lit[i]) << 8 |
                       pack_share(writer->curvatures[i]) << 16 | writer->batch.is_front[i] << 24);
    write_texels(writer, 0, rows);
    memcpy(rows, writer->normals, sizeof writer->normals);
    memcpy(rows[3], writer->tangents, sizeof writer->tangents);
    write_texels(writer, 1, rows);

    size_t first = (size_t)writer->layout.maps, size = (size_t)writer->layout.size;
    look_up_maps(writer, first ? 4 * (size - first) : 0, rows);
    for (size_t texel = first; first && texel < size; texel++)
        write_texels(writer, texel, rows + 4 * (texel - first));
    writer->records += writer->batch.count * size;
}

/* Some of a draw's fragments, which make one batch. */
struct fragment_run {
    const struct visibility *visibility;
    const struct fragment *fragments;
    size_t count;
    size_t points; /* For each fragment. */
};

/* A point stands for the part of a pixel that its fragment's samples do. */
static ALWAYS_INLINE void place_at_centroids(struct point_batch *restrict batch,
                                             const struct fragment *restrict fragments,
                                             size_t count, quad xs, quad ys)
{
    for (size_t i = 0; i < count; i++) {
        float x = 0, y = 0, total = 0;
#pragma GCC unroll 4
        for (int k = 0; k < SAMPLES; k++) {
            float covers = (float)(int)(fragment_samples(fragments[i]) >> k & 1);
            x += covers * xs[k];
            y += covers * ys[k];
            total += covers;
        }
        batch->ids[i] = fragments[i].id;
        batch->x[i] = (float)fragment_x(fragments[i]) + x / total;
        batch->y[i] = (float)fragment_y(fragments[i]) + y / total;
        batch->side[i] = sqrtf(total / SAMPLES);
    }
}

VECTORISED static void place_points(struct point_batch *restrict batch,
                                    const struct fragment_run *run)
{
    const struct fragment *fragments = run->fragments;
    quad xs = visibility_sample_xs(run->visibility), ys = visibility_sample_ys(run->visibility);
    batch->count = run->count * run->points;
    if (run->points == 1) {
        place_at_centroids(batch, fragments, run->count, xs, ys);
        return;
    }

    /* Without antialiasing, the first sample is at the pixel's centre, and the others only give
     * derivatives. */
    xs = SAMPLE_XS + (xs[0] - SAMPLE_XS[0]);
    ys = SAMPLE_YS + (ys[0] - SAMPLE_YS[0]);
    for (size_t i = 0; i < run->count; i++) {
        for (size_t k = 0; k < SAMPLES; k++)
            batch->ids[SAMPLES * i + k] = fragments[i].id;
        quad_store(batch->x + SAMPLES * i, (float)fragment_x(fragments[i]) + xs);
        quad_store(batch->y + SAMPLES * i, (float)fragment_y(fragments[i]) + ys);
        quad_store(batch->side + SAMPLES * i, quad_of(run->visibility->is_centred ? 1 : 0.5f));
    }
}

/* The vertex of the point at each of a fragment's samples, and its own at the other samples. Nearly
 * every point of a dense cloud is in no cache yet, so this asks for them ahead of their use. */
static ALWAYS_INLINE void find_cloud_points(const struct visibility *visibility,
                                            const struct draw *draw,
                                            const struct fragment *fragment,
                                            uint32_t indices[SAMPLES])
{
    quad_bits ids =
        quad_select_bits(quad_bits_of(fragment_samples(*fragment)),
                         visibility_ids(visibility, fragment_y(*fragment))[fragment_x(*fragment)],
                         (quad_bits){0} + (int32_t)fragment->id);
    for (int k = 0; k < SAMPLES; k++) {
        indices[k] = draw->indices[(uint32_t)ids[k] - draw->first_id];
        __builtin_prefetch(draw->vertices.positions[indices[k]]);
        __builtin_prefetch(draw->vertices.normals[indices[k]]);
        if (draw->vertices.colors)
            __builtin_prefetch(draw->vertices.colors[indices[k]]);
    }
}

/* A fragment of a cloud is the mean of the points at its samples. A point is lit as a small sphere,
 * so the record also says where in their discs the samples are. */
VECTORISED static void write_cloud_attributes(struct writer *writer, const struct fragment_run *run)
{
    const struct draw *draw = writer->batch.draw;
    const struct vertex_arrays *vertices = &draw->vertices;
    const struct projection *projection = &run->visibility->projection;
    const struct quad_matrix placement = draw_placement(draw),
                             to_clip = draw_to_clip(draw, projection);
    float radius = instance_loose_radius(draw->instance, MESH_POINTS, projection);
    quad xs = visibility_sample_xs(run->visibility), ys = visibility_sample_ys(run->visibility);
    uint32_t indices[N][SAMPLES];
    for (size_t i = 0; i < run->count; i++)
        find_cloud_points(run->visibility, draw, &run->fragments[i], indices[i]);

    for (size_t i = 0; i < run->count; i++) {
        const struct fragment *fragment = &run->fragments[i];
        quad shares = (quad)(quad_bits_of(fragment_samples(*fragment)) & (quad_bits)quad_of(1));
        quad normal = {0}, color = {0}, place = {0};
        shares /= quad_sum(shares);
        for (int k = SAMPLES - 1; k >= 0; k--) {
            const float *at = vertices->positions[indices[i][k]];
            quad clip = quad_transform(&to_clip, at[0], at[1], at[2]);
            place += ((quad){fragment_x(*fragment) + xs[k], fragment_y(*fragment) + ys[k]} -
                      clip / clip[3]) *
                     shares[k];

            /* The normals of a scan often point to either side. */
            quad own = quad_from_floats(vertices->normals[indices[i][k]]);
            normal += own * copysignf(shares[k], quad_dot(own, normal));
            if (writer->layout.color)
                color += vertex_color(vertices, indices[i][k]) * shares[k];
        }
        const float *at = vertices->positions[indices[i][0]];
        quad position = quad_transform(&placement, at[0], at[1], at[2]);
        normal = quad_turn(&placement, normal[0], normal[1], normal[2]);
        for (size_t j = i * run->points; j < (i + 1) * run->points; j++) {
            quad_bits *record = writer->records + j * writer->layout.size;
            for (int c = 0; c < 3; c++) {
                writer->positions[c][j] = position[c];
                writer->normals[c][j] = normal[c];
            }
            writer->tangents[j] = pack_direction(place[0] / radius, -place[1] / radius, 0, 0);
            if (writer->layout.color)
                record[writer->layout.color] = (quad_bits)color;
            if (writer->layout.rest)
                record[writer->layout.rest] =
                    (quad_bits)quad_from_floats(vertices->rest_positions[indices[i][0]]);
        }
    }
    if (writer->layout.maps) {
        interpolator_take_first_corners(&writer->batch);
        interpolator_load_uvs(&writer->batch);
    }
}

/* The point that stands for a whole fragment, which is one that its primitive covers. */
static inline size_t covered_point(const struct fragment_run *run, size_t i)
{
    return run->points == 1
               ? i
               : SAMPLES * i + (size_t)__builtin_ctz(fragment_samples(run->fragments[i]));
}

/* The map has the value of each pixel's first sample. The fragments that lack it are few. */
VECTORISED static void add_occlusion(struct writer *restrict writer, const struct fragment_run *run,
                                     const struct occlusion *occlusion)
{
    uint16_t others[N];
    size_t other_count = 0;
    for (size_t i = 0; i < run->count; i++) {
        const struct fragment *fragment = &run->fragments[i];
        if (occlusion->step == 1)
            writer->open[i * run->points] =
                occlusion_of_pixel(occlusion, fragment_x(*fragment), fragment_y(*fragment));
        others[other_count] = (uint16_t)i;
        other_count += (occlusion->step > 1) | !(fragment_samples(*fragment) & 1);
    }
    for (size_t i = 0; i < other_count; i++) {
        size_t point = covered_point(run, others[i]);
        quad clip = quad_transform(&run->visibility->projection.matrix, writer->positions[0][point],
                                   writer->positions[1][point], writer->positions[2][point]);
        writer->open[point] = occlusion_at(occlusion, writer->batch.x[point],
                                           writer->batch.y[point], clip[2] / clip[3]);
    }
    for (size_t i = 0; run->points > 1 && i < run->count; i++)
        quad_store(writer->open + SAMPLES * i, quad_of(writer->open[covered_point(run, i)]));
}

static void add_shadow(struct writer *writer, const struct shadow_map *map)
{
    const struct point_batch *batch = &writer->batch;
    float sides[N], scale = batch->draw->primitive == MESH_POINTS ? 0 : 1;
    for (size_t i = 0; i < N; i++)
        sides[i] = (float)(2 * batch->is_front[i] - 1) * scale;
    shadow_map_read(map, batch->count, writer->positions, writer->normals, sides, writer->lit);
}

void records_write_fragments(const struct visibility *visibility, const struct light_maps *light,
                             const struct draw *draw, const struct shader_key *key,
                             const struct fragment *fragments, size_t count, quad_bits *records)
{
    struct writer writer;
    struct fragment_run run = {visibility, .points = shader_key_is_per_sample(key) ? SAMPLES : 1};
    writer_init(&writer, draw, key, records);
    writer.is_sharp = run.points == 1 && !visibility->is_centred && draw->primitive != MESH_POINTS;
    for (size_t done = 0; done < count; done += run.count) {
        run.fragments = fragments + done;
        run.count = MIN(count - done, N / run.points);
        place_points(&writer.batch, &run);
        if (draw->primitive == MESH_POINTS) {
            write_cloud_attributes(&writer, &run);
        } else {
            interpolator_project(&writer.batch, &visibility->projection);
            write_attributes(&writer);
        }
        if (light->occlusion)
            add_occlusion(&writer, &run, light->occlusion);
        if (light->shadow)
            add_shadow(&writer, light->shadow);
        finish_batch(&writer);
    }
}

void records_write_corners(const struct draw *draw, const struct shader_key *key, size_t first,
                           size_t count, quad_bits *records)
{
    struct writer writer;
    struct point_batch *batch = &writer.batch;
    writer_init(&writer, draw, key, records);
    for (size_t done = 0; done < count; done += N / 3) {
        batch->count = 3 * MIN(count - done, N / 3);
        for (size_t i = 0; i < batch->count; i++) {
            batch->ids[i] = draw->first_id + (uint32_t)(first + done + i / 3);
            batch->x[i] = batch->y[i] = batch->side[i] = 0;
        }
        interpolator_take_corners(batch);
        write_attributes(&writer);
        finish_batch(&writer);
    }
}
