/* Turns animation curves, which FBX and Collada keep for each number on its own, into the scene
 * graph's channels. Assimp is not asked: it drops tangents and steps, applies an FBX pre-rotation
 * twice, and splits a Collada animation by its nodes. */
#pragma once

#include "import/assimp/scene.h"

/* How a curve goes from a key to the next. */
enum segment { SEGMENT_LINEAR, SEGMENT_STEP, SEGMENT_STEP_NEXT, SEGMENT_BEZIER };

struct curve_point {
    double time, value; /* Seconds. */
};

struct curve_key {
    struct curve_point at;
    enum segment segment;
    struct curve_point controls[2]; /* Of a Bezier segment. */
};

/* It holds its value before the first key and after the last. */
struct curve {
    struct curve_key *keys; /* Owned. */
    size_t count;
    double rest;   /* Its value when it has no keys. */
    bool is_angle; /* In degrees. */
};

/* The curves that move one node of the graph, or that are the weights of its morph targets. */
struct track {
    uint32_t node;
    struct curve *curves; /* Owned. */
    size_t curve_count;
    struct trs (*to_trs)(const double *values, const void *context); /* NULL for weights. */
    const void *context;
    bool keys_only; /* The curves mean nothing between keys, like those of a matrix's entries. */
};

/* Collects the tracks of one clip after another. */
struct clip_builder {
    struct scene_graph *graph;
    struct builder *builder;
    struct buffer tracks;
    uint32_t *track_of_node; /* One more than an index, for the first `node_count` nodes. */
    size_t node_count;
    int64_t work_left;
};

void clip_builder_init(struct clip_builder *clip, const struct assimp_scene *scene);
void clip_builder_finish(struct clip_builder *clip);

/* Returns the clip's track for the node of `track`. If there is none, that is added, with curves
 * that have no keys and rest at these values. The pointer lasts until the next call.
 *
 * One limit on the work for a whole file bounds time and memory. Past it, this gives a warning and
 * returns NULL. */
struct track *clip_track(struct clip_builder *clip, struct track track, const double *rest);

/* Counts work toward that limit. A unit is one number read or evaluated, or about 4 bytes kept. */
enum { KEY_WORK = 16 };
bool clip_afford(struct clip_builder *clip, uint64_t count);

/* Takes over the keys. They are left out, with a warning, if they are out of order or not finite.
 */
void clip_set_curve(struct clip_builder *clip, struct curve *curve, struct curve_key *keys,
                    size_t count);

void clip_warn_damaged(struct clip_builder *clip);

/* Adds the tracks to the graph as a clip, unless they have no keys, and forgets them. It runs from
 * `start` to `end`; for either that is NAN, the first or last key serves. */
void clip_end(struct clip_builder *clip, const char *name, double start, double end);
