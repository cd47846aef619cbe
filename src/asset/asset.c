/* An asset's blob is a header, then its tables, then each mesh as a header and its arrays. Every
 * one of these is padded to the same alignment. */
#include "asset/asset.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"

enum { ALIGNMENT = 16 };

/* Changes with the layout, so that a blob from another version is refused. */
#define MAGIC "facetd2"

const char *const asset_list_titles[LIST_COUNT] = {"parts", "clips", "cameras", "variants",
                                                   "materials"};

struct header {
    char magic[8];
    struct asset_info info;
    uint64_t mesh_count;
#define X(member, count) uint64_t count;
    ASSET_TABLES(X)
#undef X
};

struct mesh_header {
    struct mesh_info info;
    uint64_t vertex_count, index_count, batch_count, sample_count;
    uint64_t level_count, level_index_count, level_size_count;
#define X(member, count) uint8_t member;
    MESH_ARRAYS(X, ) /* Whether each array is there. */
#undef X
};

static size_t padded(size_t size)
{
    return (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

static bool end_section(struct blob *blob, size_t size, struct error *err)
{
    static const char padding[ALIGNMENT];
    return blob_write(blob, padding, padded(size) - size, err);
}

static bool write_section(struct blob *blob, const void *data, size_t size, struct error *err)
{
    return blob_write(blob, data, size, err) && end_section(blob, size, err);
}

static bool write_images(const struct asset *asset, const uint8_t *const *images, struct blob *blob,
                         struct error *err)
{
    for (size_t i = 0; i < asset->texture_count; i++) {
        size_t count = (size_t)asset->textures[i].width * asset->textures[i].height;
        if (!blob_write(blob, images[i], count * sizeof *asset->texels, err))
            return false;
    }
    return end_section(blob, asset->texel_count * sizeof *asset->texels, err);
}

static bool write_mesh(const struct mesh *mesh, struct blob *blob, struct error *err)
{
    struct mesh_header header;
    memset(&header, 0, sizeof header);
    header.info = mesh->info;
    header.vertex_count = mesh->vertex_count;
    header.index_count = mesh->index_count;
    header.batch_count = mesh->batch_count;
    header.sample_count = mesh->sample_count;
    header.level_count = mesh->level_count;
    header.level_index_count = mesh->level_index_count;
    header.level_size_count = mesh->level_size_count;
#define X(member, count) header.member = mesh->member != NULL;
    MESH_ARRAYS(X, mesh)
#undef X

    bool ok = write_section(blob, &header, sizeof header, err);
#define X(member, count)         \
    ok = ok && (!mesh->member || \
                write_section(blob, mesh->member, (count) * sizeof *mesh->member, err));
    MESH_ARRAYS(X, mesh)
#undef X
    return ok;
}

bool asset_write_images(const struct asset *asset, const uint8_t *const *images, struct blob *blob,
                        struct error *err)
{
    struct header header = {.magic = MAGIC, .info = *asset->info, .mesh_count = asset->mesh_count};
#define X(member, count) header.count = asset->count;
    ASSET_TABLES(X)
#undef X

    bool ok = write_section(blob, &header, sizeof header, err);
#define X(member, count)                                                             \
    ok = ok &&                                                                       \
         (images && offsetof(struct asset, member) == offsetof(struct asset, texels) \
              ? write_images(asset, images, blob, err)                               \
              : write_section(blob, asset->member, asset->count * sizeof *asset->member, err));
    ASSET_TABLES(X)
#undef X
    for (size_t i = 0; ok && i < asset->mesh_count; i++)
        ok = write_mesh(&asset->meshes[i], blob, err);
    return ok && blob_seal(blob, err);
}

bool asset_write(const struct asset *asset, struct blob *blob, struct error *err)
{
    return asset_write_images(asset, NULL, blob, err);
}

/* The part of a blob that has not been read yet. */
struct cursor {
    const uint8_t *at;
    size_t left;
    bool overrun;
};

/* NULL for no items, or for more than are left. */
static const void *take(struct cursor *cursor, uint64_t count, size_t size)
{
    cursor->overrun |= count > UINT32_MAX || padded(count * size) > cursor->left;
    if (cursor->overrun || count == 0)
        return NULL;
    const void *items = cursor->at;
    cursor->at += padded(count * size);
    cursor->left -= padded(count * size);
    return items;
}

static void view_mesh(struct cursor *cursor, struct mesh *mesh)
{
    const struct mesh_header *header = take(cursor, 1, sizeof *header);
    if (!header)
        return;
    *mesh = (struct mesh){
        .info = header->info,
        .vertex_count = header->vertex_count,
        .index_count = header->index_count,
        .batch_count = header->batch_count,
        .sample_count = header->sample_count,
        .level_count = header->level_count,
        .level_index_count = header->level_index_count,
        .level_size_count = header->level_size_count,
    };
#define X(member, count) \
    mesh->member = take(cursor, header->member ? (count) : 0, sizeof *mesh->member);
    MESH_ARRAYS(X, mesh)
#undef X
}

bool asset_view(struct asset *asset, const struct blob *blob)
{
    struct cursor cursor = {blob->data, blob->size, false};
    const struct header *header = take(&cursor, 1, sizeof *header);
    *asset = (struct asset){0};
    if (!header || memcmp(header->magic, MAGIC, sizeof header->magic) != 0 ||
        header->mesh_count > cursor.left / sizeof(struct mesh_header))
        return false;

    asset->info = &header->info;
#define X(member, count)          \
    asset->count = header->count; \
    asset->member = take(&cursor, header->count, sizeof *asset->member);
    ASSET_TABLES(X)
#undef X
    asset->mesh_count = header->mesh_count;
    asset->meshes = memory_alloc(asset->mesh_count, sizeof *asset->meshes);
    for (size_t i = 0; i < asset->mesh_count; i++)
        view_mesh(&cursor, &asset->meshes[i]);
    if (!cursor.overrun && cursor.left == 0)
        return true;
    asset_finish(asset);
    return false;
}

void asset_finish(struct asset *asset)
{
    free(asset->meshes);
    *asset = (struct asset){0};
}

static size_t list_start(const struct asset *asset, enum asset_list list)
{
    return list == 0 ? 0 : asset->info->list_ends[list - 1];
}

size_t asset_list_length(const struct asset *asset, enum asset_list list)
{
    return asset->info->list_ends[list] - list_start(asset, list);
}

const char *asset_name(const struct asset *asset, enum asset_list list, size_t index)
{
    return asset->text + asset->names[list_start(asset, list) + index];
}

uint32_t asset_find(const struct asset *asset, enum asset_list list, const char *text)
{
    size_t length = asset_list_length(asset, list);
    for (uint32_t i = 0; i < length; i++)
        if (strcmp(asset_name(asset, list, i), text) == 0)
            return i;
    size_t index = text_to_index(text);
    return index < length ? (uint32_t)index : NO_INDEX;
}

const char *asset_label(const struct asset *asset, enum asset_list list, size_t index,
                        char digits[ASSET_INDEX_SIZE])
{
    const char *name = asset_name(asset, list, index);
    snprintf(digits, ASSET_INDEX_SIZE, "%zu", index);
    return *name ? name : digits;
}
