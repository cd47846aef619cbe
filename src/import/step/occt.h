/* Open CASCADE's STEP translator and mesher, for C. They need dozens of shared libraries, so they
 * are a module that only a process which reads STEP loads. Lengths are in millimetres. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

struct occt_style {
    uint32_t colored;
    float color[4]; /* Linear, with alpha; all zero unless `colored`. */
};

/* A face's triangles, which are counter-clockwise seen from outside, or else a curve's points. */
struct occt_patch {
    struct occt_style style;
    size_t vertex_count, triangle_count;
    const double *positions, *normals; /* Three numbers a vertex. A curve has no normals. */
    const uint32_t *corners;
};

/* The module calls these in this order, and stops when one returns false. */
struct occt_sink {
    void *context;

    /* Each use of one product in another, by entity number, before any geometry is made. */
    void (*usage)(void *context, uint32_t assembly, uint32_t product);
    bool (*check_usages)(void *context);

    /* Starts an assembly or a part. They are numbered from 0 in this order. */
    void (*shape)(void *context, const char *name, struct occt_style style, bool is_root);

    /* These add to the latest shape. A component may name a shape that is still to come. */
    void (*component)(void *context, uint32_t shape, const double columns[16],
                      struct occt_style style);
    bool (*patch)(void *context, const struct occt_patch *patch);
};

struct occt_summary {
    double unit;           /* The file's, in millimetres; 0 when it gives none. */
    bool has_errors;       /* In its syntax or its references. */
    size_t lost_faces;     /* They could not be translated or meshed. */
    size_t external_files; /* The file leaves these parts to other files. */
};

enum occt_result { OCCT_DONE, OCCT_STOPPED, OCCT_UNREADABLE, OCCT_OUT_OF_MEMORY };

typedef enum occt_result occt_reader(const char *text, size_t size, const struct occt_sink *sink,
                                     struct occt_summary *summary);

/* The module's only export. It does the setup that every file needs, and returns the reader. */
__attribute__((visibility("default"))) occt_reader *occt_start(void);

#ifdef __cplusplus
}
#endif
