#include "image/compare.h"

#include <string.h>

#include "base/macros.h"
#include "base/memory.h"

enum { SAME, DIFFERENT, COUNTED };
enum { HALOS_ACROSS = 128 };

static int pixel_difference(const uint8_t a[4], const uint8_t b[4])
{
    int gap = 0, white_gap = 255 * (b[3] - a[3]);
    for (int i = 0; i < 3; i++) {
        int over_black = a[i] * a[3] - b[i] * b[3];
        gap = MAX(gap, MAX(abs(over_black), abs(over_black + white_gap)));
    }
    return (gap + 127) / 255;
}

static void mark(struct comparison *c, int x, int y)
{
    c->differs[(size_t)y * c->width + x] = DIFFERENT;
    c->left = c->pixels ? MIN(c->left, x) : x;
    c->top = c->pixels ? c->top : y;
    c->right = MAX(c->right, x);
    c->bottom = y;
    c->pixels++;
}

struct point {
    int x, y;
};

static void visit(struct comparison *c, int x, int y, struct buffer *pending)
{
    if (x < 0 || y < 0 || x >= c->width || y >= c->height ||
        c->differs[(size_t)y * c->width + x] != DIFFERENT)
        return;
    c->differs[(size_t)y * c->width + x] = COUNTED;
    *BUFFER_PUSH(pending, struct point) = (struct point){x, y};
}

/* The size of the patch at a pixel; 0 when there is none, or it was counted before. */
static int64_t count_patch(struct comparison *c, int x, int y, struct buffer *pending)
{
    int64_t size = 0;
    for (visit(c, x, y, pending); pending->size > 0; size++) {
        pending->size -= sizeof(struct point);
        struct point at = BUFFER_ITEMS(pending, struct point)[BUFFER_COUNT(pending, struct point)];
        visit(c, at.x - 1, at.y, pending);
        visit(c, at.x + 1, at.y, pending);
        visit(c, at.x, at.y - 1, pending);
        visit(c, at.x, at.y + 1, pending);
    }
    return size;
}

static void find_largest_patch(struct comparison *c)
{
    struct buffer pending = {0};
    for (int y = c->top; y <= c->bottom; y++) {
        for (int x = c->left; x <= c->right; x++) {
            int64_t size = count_patch(c, x, y, &pending);
            c->largest_patch = MAX(c->largest_patch, size);
        }
    }
    buffer_finish(&pending);
}

/* Noise lies along edges, whose length grows with a picture's side and not with its area. */
int64_t compare_default_max_pixels(const struct image *image)
{
    return (image->width + image->height) / 4;
}

void compare_init(struct comparison *comparison, const struct image *a, const struct image *b,
                  int threshold)
{
    *comparison = (struct comparison){
        .width = a->width, .height = a->height, .differs = memory_alloc(a->width, a->height)};
    for (int y = 0; y < a->height; y++) {
        for (int x = 0; x < a->width; x++) {
            size_t at = ((size_t)y * a->width + x) * 4;
            int gap = pixel_difference(a->pixels + at, b->pixels + at);
            comparison->largest_gap = MAX(comparison->largest_gap, gap);
            if (gap > threshold)
                mark(comparison, x, y);
        }
    }
    find_largest_patch(comparison);
}

void compare_finish(struct comparison *comparison)
{
    free(comparison->differs);
    *comparison = (struct comparison){0};
}

/* Sets every cell of a line that is within `reach` of one that is set in `from`. */
static void dilate(const uint8_t *from, uint8_t *to, int count, size_t stride, int reach)
{
    for (int ahead = 0, last = -2 * reach - 1; ahead < count + reach; ahead++) {
        if (ahead < count && from[ahead * stride])
            last = ahead;
        if (ahead >= reach)
            to[(ahead - reach) * stride] = ahead - last <= 2 * reach;
    }
}

static uint8_t *make_halos(const struct comparison *c)
{
    int reach = 1 + MAX(c->width, c->height) / HALOS_ACROSS;
    uint8_t *halos = memory_alloc(c->width, c->height);
    for (size_t y = 0; y < (size_t)c->height; y++)
        dilate(c->differs + y * c->width, halos + y * c->width, c->width, 1, reach);
    for (int x = 0; x < c->width; x++)
        dilate(halos + x, halos + x, c->height, c->width, reach);
    return halos;
}

void compare_paint(const struct comparison *comparison, struct image *picture)
{
    static const uint8_t red[4] = {224, 0, 32, 255}, yellow[4] = {255, 216, 64, 255};
    uint8_t *halos = make_halos(comparison);
    for (size_t i = 0; i < (size_t)picture->width * picture->height; i++) {
        uint8_t *pixel = picture->pixels + i * 4;
        int darkness = 255 - (pixel[0] + 2 * pixel[1] + pixel[2]) / 4;
        uint8_t grey = (uint8_t)(255 - (24 + darkness / 3) * pixel[3] / 255);
        const uint8_t faded[4] = {grey, grey, grey, 255};
        memcpy(pixel, comparison->differs[i] ? red : halos[i] ? yellow : faded, 4);
    }
    free(halos);
}
