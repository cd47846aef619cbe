/* Adds up the lit fragments of a band: translucent layers from the front to the back, then the
 * opaque one. Colours are mixed as their sRGB values, the way a browser puts a picture on a page.
 * Different strips may be added to at once. A zeroed compositor is empty. */
#pragma once

#include "image/image.h"
#include "render/fragments.h"
#include "render/lighting_pass.h"
#include "render/refraction.h"

struct compositor {
    int width, top, height;
    bool is_centred, has_glow;
    struct buffer sums;   /* The premultiplied colour of each pixel so far. */
    struct buffer glow;   /* Its emission, as RGBA8. */
    struct buffer layers; /* What the translucent layers in front do to the light. */

    /* The columns of each strip in which the first two buffers, and the third, mean anything. */
    struct span used[MAX_STRIPS], layered[MAX_STRIPS];
};

/* The fragments of one draw in one strip, and the slots that hold their colours. */
struct lit_fragments {
    size_t strip;
    const struct fragment *fragments;
    size_t count;
    const struct lighting_pass *pass;
    size_t first_slot;
    bool is_per_sample;
};

/* Starts an empty band. Translucent layers may be added only `with_layers`. */
void compositor_begin(struct compositor *compositor, const struct visibility *band, bool with_glow,
                      bool with_layers);
void compositor_finish(struct compositor *compositor);

/* Comes before any of a layer's fragments are added to the strip. */
void compositor_cover(struct compositor *compositor, const struct visibility *layer, size_t strip,
                      bool is_translucent);

/* Clears the nearness of the layer's samples that let nothing through, since nothing behind them
 * is needed. */
void compositor_add_translucent(struct compositor *compositor, const struct lit_fragments *lit,
                                struct visibility *layer);

/* Returns false if some turn out not to be opaque. */
bool compositor_add_opaque(struct compositor *compositor, const struct lit_fragments *lit);

/* Writes the band's rows of the image, and lists the pixels that still need what is behind glass.
 */
void compositor_resolve(struct compositor *compositor, struct thread_pool *threads,
                        const struct visibility *opaque, struct image *image,
                        struct refraction *refraction);
