#include "import/threemf/segmentation.h"

#include <ctype.h>

/* Slicers stop subdividing at a fraction of a millimetre, far short of this. */
enum { MAX_DEPTH = 64 };

/* A stored painting has a byte for each node, in reading order. A leaf's is 0, and its filament
 * follows in another. Those of the other nodes are their digits. */

struct digits {
    const char *start, *at;
    bool damaged;
};

static unsigned take_digit(struct digits *digits)
{
    digits->damaged |= digits->at == digits->start || !isxdigit((unsigned char)digits->at[-1]);
    if (digits->damaged)
        return 0;
    unsigned c = (unsigned char)*--digits->at;
    return c <= '9' ? c - '0' : (c | 0x20) - 'a' + 10;
}

static uint8_t take_filament(struct digits *digits, unsigned first, enum painting_dialect dialect)
{
    if (first < 3)
        return (uint8_t)first;
    uint64_t filament = 3;
    unsigned next = take_digit(digits);
    if (dialect == PAINTING_PRUSA && next == 14) {
        filament += take_digit(digits);
        filament += 16 * (uint64_t)take_digit(digits);
    }
    for (; dialect == PAINTING_BAMBU && next == 15; next = take_digit(digits))
        filament += 15;
    return filament + next <= MAX_FILAMENTS ? (uint8_t)(filament + next) : 0;
}

/* Returns the number of leaves. */
static uint64_t store_node(struct digits *digits, enum painting_dialect dialect, unsigned depth,
                           uint8_t **stored)
{
    unsigned digit = take_digit(digits), halved = digit & 3;
    *(*stored)++ = (uint8_t)(halved ? digit : 0);
    if (!halved)
        *(*stored)++ = take_filament(digits, digit >> 2, dialect);
    digits->damaged |= depth > MAX_DEPTH;
    uint64_t leaves = !halved;
    for (unsigned i = 0; halved && i <= halved && !digits->damaged; i++)
        leaves += store_node(digits, dialect, depth + 1, stored);
    return leaves;
}

void segmentation_add(struct document *document, struct object *object, size_t triangle,
                      const char *text, enum painting_dialect dialect)
{
    struct digits digits = {text, text + strlen(text), false};
    size_t start = document->paintings.size;
    uint8_t *end = buffer_reserve(&document->paintings, 2 * (strlen(text) + 1));
    uint64_t leaves = store_node(&digits, dialect, 0, &end);
    if (digits.damaged || start >= UINT32_MAX) {
        document->bad_painting = true;
        return;
    }
    document->paintings.size = (size_t)(end - document->paintings.data);
    column_set(&object->paintings, triangle, (uint32_t)start + 1);
    document->triangle_count += leaves - 1;
}

struct piece {
    struct triangle triangle;
    uint32_t source, filament;
};

struct subdivider {
    struct object *object;
    struct set edges;      /* The halved ones. Each has a new vertex, in the same order. */
    uint32_t first_middle; /* The first of those vertices. */
    struct buffer pieces;
};

static uint64_t edge_key(uint32_t a, uint32_t b)
{
    return (uint64_t)MIN(a, b) << 32 | MAX(a, b);
}

static uint32_t halve(struct subdivider *subdivider, uint32_t a, uint32_t b)
{
    struct buffer *vertices = &subdivider->object->vertices;
    uint64_t key = edge_key(a, b);
    uint32_t middle = subdivider->first_middle + set_add(&subdivider->edges, &key, sizeof key);
    if (middle == BUFFER_COUNT(vertices, struct vec)) {
        struct vec position = vec_mix(BUFFER_ITEMS(vertices, struct vec)[a],
                                      BUFFER_ITEMS(vertices, struct vec)[b], 0.5);
        *BUFFER_PUSH(vertices, struct vec) = position;
    }
    return middle;
}

static void subdivide(struct subdivider *subdivider, const uint8_t **node, struct piece piece)
{
    unsigned code = *(*node)++, halved = code & 3, first = code >> 2;
    if (!halved) {
        piece.filament = *(*node)++;
        *BUFFER_PUSH(&subdivider->pieces, struct piece) = piece;
        return;
    }
    const uint32_t *corners = piece.triangle.vertices;
    uint32_t a = corners[first % 3], b = corners[(first + 1) % 3], c = corners[(first + 2) % 3];
    uint32_t ab = halved > 1 ? halve(subdivider, a, b) : 0;
    uint32_t ca = halved > 1 ? halve(subdivider, c, a) : 0;
    uint32_t bc = halved != 2 ? halve(subdivider, b, c) : 0;
    const struct triangle children[3][4] = {
        {{{a, b, bc}}, {{bc, c, a}}},
        {{{a, ab, ca}}, {{ab, b, ca}}, {{b, c, ca}}},
        {{{a, ab, ca}}, {{ab, b, bc}}, {{bc, c, ca}}, {{ab, bc, ca}}},
    };
    for (unsigned i = halved + 1; i-- > 0;) {
        piece.triangle = children[halved - 1][i];
        subdivide(subdivider, node, piece);
    }
}

/* Splits a piece in two if a neighbour has halved one of its sides. Returns the other half. */
static bool split_at_junction(const struct subdivider *subdivider, struct piece *piece,
                              struct piece *other)
{
    uint32_t *corners = piece->triangle.vertices;
    for (size_t i = 0; i < 3; i++) {
        uint64_t key = edge_key(corners[i], corners[(i + 1) % 3]);
        uint32_t edge = set_find(&subdivider->edges, &key, sizeof key);
        if (edge == NO_INDEX)
            continue;
        *other = *piece;
        other->triangle.vertices[i] = corners[(i + 1) % 3] = subdivider->first_middle + edge;
        return true;
    }
    return false;
}

static bool close_junctions(struct document *document, struct subdivider *subdivider,
                            struct error *err)
{
    struct buffer *pieces = &subdivider->pieces;
    struct piece other;
    for (size_t i = 0; i < BUFFER_COUNT(pieces, struct piece); i++)
        while (split_at_junction(subdivider, &BUFFER_ITEMS(pieces, struct piece)[i], &other)) {
            *BUFFER_PUSH(pieces, struct piece) = other;
            if (!builder_expect(document->builder, ++document->triangle_count, err))
                return false;
        }
    return true;
}

static void replace_triangles(struct object *object, const struct buffer *pieces)
{
    struct object old = *object;
    object->triangles = object->properties = (struct buffer){0};
    object->filaments = object->paintings = (struct column){0};
    for (size_t i = 0; i < BUFFER_COUNT(pieces, struct piece); i++) {
        const struct piece *piece = &BUFFER_ITEMS(pieces, struct piece)[i];
        object_add_triangle(object, piece->triangle, &old, piece->source);
        column_set(&object->filaments, i, piece->filament);
    }
    object_drop_triangles(&old);
}

static bool apply_to(struct document *document, struct object *object, struct error *err)
{
    struct subdivider subdivider = {
        object, .first_middle = (uint32_t)BUFFER_COUNT(&object->vertices, struct vec)};
    for (uint32_t i = 0; i < object_triangle_count(object); i++) {
        static const uint8_t unpainted[2] = {0};
        uint32_t painting = column_get(&object->paintings, i);
        const uint8_t *node = painting ? document->paintings.data + painting - 1 : unpainted;
        subdivide(&subdivider, &node,
                  (struct piece){BUFFER_ITEMS(&object->triangles, struct triangle)[i], i, 0});
    }
    bool ok = close_junctions(document, &subdivider, err);
    if (ok)
        replace_triangles(object, &subdivider.pieces);
    set_finish(&subdivider.edges);
    buffer_finish(&subdivider.pieces);
    return ok;
}

bool segmentation_apply(struct document *document, struct error *err)
{
    if (document->bad_painting)
        builder_warn(document->builder, "the painting of some triangles is damaged, and left out");
    bool ok = builder_expect(document->builder, document->triangle_count, err);
    for (size_t i = 0; ok && i < document->objects.keys.count; i++)
        if (document_object(document, i)->paintings.values.size)
            ok = apply_to(document, document_object(document, i), err);
    return ok;
}
