#include "import/texture/texture.h"

#include <inttypes.h>
#include <isa-l/crc64.h>
#include <math.h>

#include "base/macros.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "import/texture/cache.h"
#include "import/texture/tiles.h"

struct queued_image {
    struct bytes file;
    struct bitmap bitmap; /* It has texels from when it is decoded until it is loaded. */
};

void texture_cache_finish(struct texture_cache *cache)
{
    for (size_t i = 0; i < BUFFER_COUNT(&cache->queue, struct queued_image); i++)
        free(BUFFER_ITEMS(&cache->queue, struct queued_image)[i].bitmap.texels);
    buffer_finish(&cache->queue);
    cache->dequeued = 0;
    set_finish(&cache->keys);
    buffer_finish(&cache->values.values);
}

uint32_t texture_cache_get(const struct source *source, struct texture_key key)
{
    const struct texture_cache *cache = source->textures;
    uint32_t index = set_find(&cache->keys, &key, sizeof key);
    return index == NO_INDEX ? UNKNOWN : column_get(&cache->values, index);
}

void texture_cache_put(const struct source *source, struct texture_key key, uint32_t value)
{
    struct texture_cache *cache = source->textures;
    column_set(&cache->values, set_add(&cache->keys, &key, sizeof key), value);
}

static struct texture_key content_key(enum texture_key_kind kind, struct bytes image)
{
    return (struct texture_key){kind, crc64_ecma_refl(0, image.data, image.size), image.size};
}

static struct texture_key address_key(enum texture_key_kind kind, struct bytes image)
{
    return (struct texture_key){kind, (uintptr_t)image.data, image.size};
}

bool texture_count_bytes(const struct source *source, uint64_t *taken, const struct bitmap *bitmap,
                         struct error *err)
{
    *taken += 4 * (uint64_t)bitmap->width * bitmap->height;
    return *taken <= (uint64_t)source->limits->max_unpacked_mb * MIB ||
           fail(err, ERR_LIMIT,
                "the model's textures take more than %" PRId64
                " MiB once decoded; scale them down, or raise --max-unpacked-mb",
                source->limits->max_unpacked_mb);
}

static bool check_sides(const struct source *source, const char *label, const struct bitmap *bitmap,
                        struct error *err)
{
    return MAX(bitmap->width, bitmap->height) <= source->limits->max_texture_side ||
           fail(err, ERR_LIMIT,
                "the texture \"%.200s\" is %" PRIu32 " by %" PRIu32 " pixels, above %" PRId64
                " a side; scale it down, or raise --max-texture-side",
                label, bitmap->width, bitmap->height, source->limits->max_texture_side);
}

static bool is_new(const struct source *source, struct texture_key key)
{
    bool was_unknown = texture_cache_get(source, key) == UNKNOWN;
    texture_cache_put(source, key, 0);
    return was_unknown;
}

static void count_scaled(struct texture_cache *cache, const struct bitmap *bitmap)
{
    for (size_t i = 0; i < TEXTURE_HALVINGS; i++) {
        double scale =
            fmin((double)(MESH_MAX_TEXTURE_SIDE >> i) / MAX(bitmap->width, bitmap->height), 1);
        cache->scaled_bytes[i] += (uint64_t)(4 * scale * scale * bitmap->width * bitmap->height);
    }
}

/* The longest side at which all of the model's textures fit in their share of the memory. */
static uint32_t longest_side(const struct source *source)
{
    uint64_t most = source->limits->texture_bytes;
    size_t halvings = 0;
    while (most && halvings + 1 < TEXTURE_HALVINGS &&
           source->textures->scaled_bytes[halvings] > most)
        halvings++;
    return MESH_MAX_TEXTURE_SIDE >> halvings;
}

/* An image with mip levels is measured by one that needs no scaling down to `side`. */
static bool measure(const struct source *source, struct bytes image, uint32_t side,
                    struct bitmap *bitmap)
{
    if (!bitmap_measure(bitmap, image))
        return false;
    bitmap_choose_level(bitmap, image, (uint32_t)MIN(side, source->limits->max_texture_side));
    return true;
}

/* An image past the limit on a side is not counted here. It is refused when it is loaded. */
bool texture_expect(const struct source *source, struct bytes image, struct error *err)
{
    struct bitmap bitmap;
    if (!is_new(source, address_key(SEEN_FILE, image)) ||
        !is_new(source, content_key(SEEN_CONTENT, image)) ||
        !measure(source, image, MESH_MAX_TEXTURE_SIDE, &bitmap) ||
        MAX(bitmap.width, bitmap.height) > source->limits->max_texture_side)
        return true;
    count_scaled(source->textures, &bitmap);
    return texture_count_bytes(source, &source->textures->expected_bytes, &bitmap, err);
}

bool texture_expect_file(const struct source *source, const char *path, struct error *err)
{
    const struct source_file *file = source_find(source, path);
    if (file)
        return texture_expect(source, file->bytes, err);
    struct tiles tiles = tiles_find(source, path);
    for (size_t i = 0; i < tiles.count; i++)
        if (!texture_expect(source, tiles.items[i].file->bytes, err))
            return false;
    return true;
}

/* An image that must be scaled down is decoded in its turn, so that only one is at full size. */
void texture_queue(const struct source *source, struct bytes image)
{
    struct buffer *queue = &source->textures->queue;
    struct bitmap bitmap;
    if (!source->threads || longest_side(source) < MESH_MAX_TEXTURE_SIDE ||
        !is_new(source, address_key(QUEUED_FILE, image)) ||
        !measure(source, image, MESH_MAX_TEXTURE_SIDE, &bitmap) ||
        MAX(bitmap.width, bitmap.height) >
            MIN(MESH_MAX_TEXTURE_SIDE, source->limits->max_texture_side))
        return;
    struct texture_key key = content_key(QUEUED_AT, image);
    if (texture_cache_get(source, key) != UNKNOWN)
        return;
    texture_cache_put(source, key, (uint32_t)BUFFER_COUNT(queue, struct queued_image));
    *BUFFER_PUSH(queue, struct queued_image) = (struct queued_image){image, bitmap};
}

void texture_queue_file(const struct source *source, const char *path)
{
    const struct source_file *file = source_find(source, path);
    if (file)
        texture_queue(source, file->bytes);
}

/* Decoding takes time by the size of the file and by that of the image. */
static int by_falling_cost(const void *first, const void *second)
{
    const struct queued_image *a = *(void *const *)first, *b = *(void *const *)second;
    uint64_t cost_a = a->file.size + (uint64_t)a->bitmap.width * a->bitmap.height;
    uint64_t cost_b = b->file.size + (uint64_t)b->bitmap.width * b->bitmap.height;
    return (cost_a < cost_b) - (cost_a > cost_b);
}

static void decode_queued(void *images, size_t index)
{
    struct queued_image *image = ((void **)images)[index];
    bitmap_decode(&image->bitmap, image->file);
}

static void run_queue(const struct source *source)
{
    struct texture_cache *cache = source->textures;
    size_t count = BUFFER_COUNT(&cache->queue, struct queued_image) - cache->dequeued;
    void **order = memory_alloc(count, sizeof *order);
    for (size_t i = 0; i < count; i++)
        order[i] = &BUFFER_ITEMS(&cache->queue, struct queued_image)[cache->dequeued++];
    qsort((void *)order, count, sizeof *order, by_falling_cost);
    thread_pool_for(source->threads, count, decode_queued, (void *)order);
    free((void *)order);
}

/* Gives a measured bitmap its texels, if the image was queued and could be decoded. */
static bool take_queued(const struct source *source, struct bytes image, struct bitmap *bitmap)
{
    struct texture_cache *cache = source->textures;
    uint32_t place =
        cache->queue.size ? texture_cache_get(source, content_key(QUEUED_AT, image)) : UNKNOWN;
    if (place == UNKNOWN)
        return false;
    if (place >= cache->dequeued)
        run_queue(source);
    struct bitmap *ready = &BUFFER_ITEMS(&cache->queue, struct queued_image)[place].bitmap;
    if (ready->width != bitmap->width || ready->height != bitmap->height)
        return false;
    bitmap->texels = ready->texels;
    ready->texels = NULL;
    return bitmap->texels;
}

uint32_t texture_add(const struct source *source, struct builder *builder, struct bitmap *bitmap)
{
    bitmap_shrink(bitmap, longest_side(source));
    return builder_adopt_texture(builder, bitmap->width, bitmap->height, *bitmap->texels);
}

/* Shortens a path to its end, to fit in a warning. */
static const char *tail(const char *label)
{
    enum { SHOWN = 90 };
    return label + (strlen(label) > SHOWN ? strlen(label) - SHOWN : 0);
}

/* Leaves the bitmap without texels, and warns, when the image cannot be decoded. */
static bool decode_bitmap(const struct source *source, struct builder *builder, const char *label,
                          struct bytes image, struct bitmap *bitmap, struct error *err)
{
    *bitmap = (struct bitmap){0};
    if (source->dry_run)
        return true;
    if (measure(source, image, longest_side(source), bitmap)) {
        if (!check_sides(source, label, bitmap, err) ||
            !texture_count_bytes(source, &source->textures->decoded_bytes, bitmap, err))
            return false;
        if (take_queued(source, image, bitmap) || bitmap_decode(bitmap, image))
            return true;
    }
    bitmap->texels = NULL;
    builder_warn(builder, "the texture \"%s\" %s", tail(label), bitmap_explain(image));
    return true;
}

static bool decode(const struct source *source, struct builder *builder, const char *label,
                   struct bytes image, uint32_t *texture, struct error *err)
{
    struct bitmap bitmap;
    bool ok = decode_bitmap(source, builder, label, image, &bitmap, err);
    *texture = ok && bitmap.texels ? texture_add(source, builder, &bitmap) : 0;
    return ok;
}

static bool decode_tiles(const struct source *source, struct builder *builder,
                         const struct tiles *tiles, uint32_t *texture, struct error *err)
{
    struct bitmap atlas = tiles_measure_atlas(tiles);
    *texture = 0;
    bool ok = texture_count_bytes(source, &source->textures->decoded_bytes, &atlas, err);
    for (size_t i = 0; ok && i < tiles->count; i++) {
        const struct source_file *file = tiles->items[i].file;
        struct bitmap tile;
        ok = decode_bitmap(source, builder, file->name, file->bytes, &tile, err);
        if (ok && tile.texels) {
            tiles_paste(tiles, i, &tile, &atlas);
            free(tile.texels);
        }
    }
    if (!ok || !atlas.texels) {
        free(atlas.texels);
        return ok;
    }
    *texture = texture_add(source, builder, &atlas);
    texture_cache_put(source, (struct texture_key){GRID_OF, *texture, 0},
                      tiles->rows << 8 | tiles->columns);
    return true;
}

static bool load_tiles(const struct source *source, struct builder *builder,
                       const struct tiles *tiles, uint32_t *texture, struct error *err)
{
    struct texture_key key = {BY_TILES, (uintptr_t)tiles->items[0].file, tiles->count};
    *texture = texture_cache_get(source, key);
    if (*texture == UNKNOWN && !decode_tiles(source, builder, tiles, texture, err))
        return false;
    texture_cache_put(source, key, *texture);
    return true;
}

/* The first tile is at the bottom left, and v counts down from the top of that tile. */
void texture_fit_tiles(const struct source *source, struct mesh_material *material)
{
    for (struct mesh_map *map = material->maps; map < material->maps + MAP_COUNT; map++) {
        uint32_t grid = texture_cache_get(source, (struct texture_key){GRID_OF, map->texture, 0});
        if (grid == UNKNOWN)
            continue;
        float columns = (float)(grid & 0xff), rows = (float)(grid >> 8);
        map->transform[1][2] += rows - 1;
        for (size_t i = 0; i < 3; i++) {
            map->transform[0][i] /= columns;
            map->transform[1][i] /= rows;
        }
        map->wrap[0] = map->wrap[1] = WRAP_CLAMP;
    }
}

bool texture_load(const struct source *source, struct builder *builder, const char *label,
                  struct bytes image, uint32_t *texture, struct error *err)
{
    struct texture_key key = content_key(BY_CONTENT, image);
    *texture = texture_cache_get(source, key);
    if (*texture == UNKNOWN && !decode(source, builder, label, image, texture, err))
        return false;
    texture_cache_put(source, key, *texture);
    return true;
}

bool texture_load_file(const struct source *source, struct builder *builder, const char *path,
                       uint32_t *texture, struct error *err)
{
    const struct source_file *file = source_find(source, path);
    if (!file) {
        struct tiles tiles = tiles_find(source, path);
        if (tiles.count > 0)
            return load_tiles(source, builder, &tiles, texture, err);
        builder_warn(builder, "the texture \"%s\" is not in the upload", tail(path));
        *texture = 0;
        return true;
    }
    struct texture_key key = address_key(BY_FILE, file->bytes);
    *texture = texture_cache_get(source, key);
    if (*texture == UNKNOWN && !texture_load(source, builder, path, file->bytes, texture, err))
        return false;
    texture_cache_put(source, key, *texture);
    return true;
}
