#include "cli/diff_facts.h"

#include <stdarg.h>
#include <string.h>

#include "asset/moments.h"
#include "cli/options.h"
#include "scene/view.h"

/* These pass the rounding of text formats and of quantised glTF. */
#define LENGTH_TOLERANCE 2e-4  /* Of the radius. */
#define MEASURE_TOLERANCE 1e-3 /* Of the area or the volume. */
#define MOTION_TOLERANCE 2e-3  /* Of the moments of a pose. */
#define TIME_TOLERANCE_S 1e-3

enum { MAX_NAMED = 20, POSES_COMPARED = 7, MAX_CLIPS_PLAYED = 1000 };

struct pair {
    const struct asset *const *assets;
    struct basis upright[VERSIONS];
    const struct findings *findings;
};

void finding_add(json_t *list, const char *kind, const char *name, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    json_array_append_new(list, json_pack("{ss so so*}", "kind", kind, "detail",
                                          json_vsprintf(format, args), "name",
                                          name ? options_json_text(name) : NULL));
    va_end(args);
}

static struct pair pair_of(const struct asset *const assets[VERSIONS],
                           const enum mesh_axis up[VERSIONS], const struct findings *findings)
{
    return (struct pair){assets, {mesh_upright(up[BEFORE]), mesh_upright(up[AFTER])}, findings};
}

static const struct mesh_info *whole_of(const struct pair *pair, size_t version)
{
    return &pair->assets[version]->info->whole;
}

/* Takes a vector from the new version's coordinates to the old one's. */
static struct vec in_old_axes(const struct pair *pair, struct vec v)
{
    return basis_leave(&pair->upright[BEFORE], basis_enter(&pair->upright[AFTER], v));
}

/* How far apart the surfaces are, at a moment of a clip of each, or at rest with NO_INDEX. */
static double surface_distance(const struct pair *pair, const uint32_t clips[VERSIONS], double time)
{
    const struct mesh_info *old = whole_of(pair, BEFORE);
    struct moments moments[VERSIONS];
    for (size_t i = 0; i < VERSIONS; i++) {
        struct pose pose;
        pose_init(&pose, pair->assets[i], clips[i], time);
        moments[i] = moments_of(&pose, &pair->upright[i],
                                basis_enter(&pair->upright[BEFORE], old->centre), old->radius);
        pose_finish(&pose);
    }
    return moments_distance(&moments[BEFORE], &moments[AFTER]);
}

static double distance_at_rest(const struct pair *pair)
{
    return surface_distance(pair, (uint32_t[]){NO_INDEX, NO_INDEX}, 0);
}

static struct vec size_of(const struct pair *pair, size_t version)
{
    struct vec size = vec_sub(whole_of(pair, version)->max, whole_of(pair, version)->min);
    return version == BEFORE ? size : vec_abs(in_old_axes(pair, size));
}

static double misfit(const struct pair *pair)
{
    struct vec growth = vec_sub(size_of(pair, AFTER), size_of(pair, BEFORE));
    return distance_at_rest(pair) + vec_length(growth) / whole_of(pair, BEFORE)->radius;
}

void diff_choose_up(const struct asset *const assets[VERSIONS], enum mesh_axis up[VERSIONS])
{
    for (size_t i = 0; i < VERSIONS; i++)
        up[i] = (enum mesh_axis)assets[i]->info->whole.up;
    if (up[BEFORE] == up[AFTER] ||
        strcmp(assets[BEFORE]->info->format, assets[AFTER]->info->format) == 0)
        return;
    struct pair turned = pair_of(assets, up, NULL);
    struct pair kept = pair_of(assets, (enum mesh_axis[]){up[BEFORE], up[BEFORE]}, NULL);
    if (misfit(&kept) <= misfit(&turned))
        up[AFTER] = up[BEFORE];
}

static double largest(struct vec v)
{
    return fmax(fabs(v.x), fmax(fabs(v.y), fabs(v.z)));
}

/* Returns whether the model was scaled as a whole, which explains a new area and volume. */
static bool compare_bounds(const struct pair *pair)
{
    const struct mesh_info *old = whole_of(pair, BEFORE), *new = whole_of(pair, AFTER);
    double tolerance = LENGTH_TOLERANCE * new->radius, scale = new->radius / old->radius;
    struct vec a = size_of(pair, BEFORE), b = size_of(pair, AFTER);
    struct vec shift = vec_sub(in_old_axes(pair, new->centre), old->centre);
    bool resized = largest(vec_sub(a, b)) > tolerance;
    bool scaled = resized && largest(vec_sub(vec_scale(a, scale), b)) <= tolerance;
    char factor[48] = "";
    if (scaled)
        snprintf(factor, sizeof factor, ", scaled by %.5g", scale);
    if (resized)
        finding_add(pair->findings->changes, "size", NULL, "from %g x %g x %g to %g x %g x %g%s",
                    a.x, a.y, a.z, b.x, b.y, b.z, factor);
    else if (largest(shift) > tolerance)
        finding_add(pair->findings->changes, "position", NULL, "moved by %g, %g, %g", shift.x,
                    shift.y, shift.z);
    return scaled;
}

static void compare_measure(const struct pair *pair, const char *kind, double old, double new)
{
    if (fabs(new - old) > MEASURE_TOLERANCE * fmax(old, new))
        finding_add(pair->findings->changes, kind, NULL, "from %g to %g", old, new);
}

static bool is_closed(const struct mesh_info *info)
{
    return info->watertight && info->triangles > 0;
}

static void compare_measures(const struct pair *pair, bool scaled)
{
    const struct mesh_info *old = whole_of(pair, BEFORE), *new = whole_of(pair, AFTER);
    if (is_closed(old) != is_closed(new))
        finding_add(pair->findings->changes, "closed", NULL, "%s watertight",
                    is_closed(new) ? "now" : "no longer");
    if (!scaled)
        compare_measure(pair, "area", old->area * pow(old->radius, 2),
                        new->area *pow(new->radius, 2));
    if (!scaled && is_closed(old) && is_closed(new))
        compare_measure(pair, "volume", fabs(old->volume) * pow(old->radius, 3),
                        fabs(new->volume) * pow(new->radius, 3));
    if (old->triangles != new->triangles)
        finding_add(pair->findings->notes, "triangles", NULL, "from %u to %u", old->triangles,
                    new->triangles);
}

static void compare_unit(const struct pair *pair)
{
    double old = pair->assets[BEFORE]->info->unit, new = pair->assets[AFTER]->info->unit;
    if (old > 0 && new > 0 && fabs(new / old - 1) > LENGTH_TOLERANCE)
        finding_add(pair->findings->changes, "unit", NULL, "from %g m to %g m", old, new);
    else if ((old > 0) != (new > 0))
        finding_add(pair->findings->notes, "unit", NULL, "only the %s file states one, of %g m",
                    old > 0 ? "old" : "new", fmax(old, new));
}

/* `counts` has how often each text is there in the new version, less how often in the old. */
static void count_text(json_t *counts, const char *text, size_t version)
{
    json_int_t count = json_integer_value(json_object_get(counts, text));
    json_object_set_new(counts, text, json_integer(count + (version == AFTER ? 1 : -1)));
}

/* Frees the counts. */
static void add_counted(json_t *list, const char *kind, json_t *counts)
{
    size_t found = 0;
    const char *text;
    json_t *count;
    json_object_foreach (counts, text, count)
        if (json_integer_value(count) != 0 && found++ < MAX_NAMED)
            finding_add(list, kind, text, json_integer_value(count) > 0 ? "added" : "removed");
    if (found > MAX_NAMED)
        finding_add(list, kind, NULL, "%zu more added or removed", found - MAX_NAMED);
    json_decref(counts);
}

static void compare_list(const struct pair *pair, enum asset_list list)
{
    json_t *counts = json_object();
    size_t longest = 0;
    for (size_t version = 0; version < VERSIONS; version++) {
        const struct asset *asset = pair->assets[version];
        longest = MAX(longest, asset_list_length(asset, list));
        for (size_t i = 0; i < asset_list_length(asset, list); i++)
            count_text(counts, asset_label(asset, list, i, (char[ASSET_INDEX_SIZE]){0}), version);
    }
    /* Exporters name a lone part after the file or themselves, or not at all. */
    if (list == LIST_PARTS && longest <= 1)
        json_object_clear(counts);
    add_counted(pair->findings->changes, asset_list_titles[list], counts);
}

static void compare_warnings(const struct pair *pair)
{
    json_t *counts = json_object();
    for (size_t version = 0; version < VERSIONS; version++)
        for (size_t i = 0; i < pair->assets[version]->info->warning_count; i++)
            count_text(counts, pair->assets[version]->info->warnings[i], version);
    add_counted(pair->findings->changes, "warnings", counts);
}

/* The times are spaced by the golden ratio, so that they fall in step with no cycle. */
static bool moves_alike(const struct pair *pair, const uint32_t clips[VERSIONS], double duration)
{
    for (int i = 1; i <= POSES_COMPARED; i++)
        if (surface_distance(pair, clips, duration * fmod(i * 0.6180339887, 1)) > MOTION_TOLERANCE)
            return false;
    return true;
}

/* The clip of the new version that has the same name, counting those that share one in order. */
static uint32_t matching_clip(const struct pair *pair, uint32_t clip)
{
    const char *name = asset_name(pair->assets[BEFORE], LIST_CLIPS, clip);
    size_t earlier = 0;
    for (size_t i = 0; i < clip; i++)
        earlier += strcmp(asset_name(pair->assets[BEFORE], LIST_CLIPS, i), name) == 0;
    for (uint32_t i = 0; i < pair->assets[AFTER]->clip_count; i++)
        if (strcmp(asset_name(pair->assets[AFTER], LIST_CLIPS, i), name) == 0 && earlier-- == 0)
            return i;
    return NO_INDEX;
}

static void compare_clips(const struct pair *pair, bool same_surface)
{
    for (uint32_t i = 0; i < MIN(pair->assets[BEFORE]->clip_count, MAX_CLIPS_PLAYED); i++) {
        char digits[ASSET_INDEX_SIZE];
        const char *name = asset_label(pair->assets[BEFORE], LIST_CLIPS, i, digits);
        uint32_t clips[VERSIONS] = {i, matching_clip(pair, i)};
        if (clips[AFTER] == NO_INDEX)
            continue;
        double old = pair->assets[BEFORE]->clips[i].duration;
        double new = pair->assets[AFTER]->clips[clips[AFTER]].duration;
        if (fabs(new - old) > TIME_TOLERANCE_S)
            finding_add(pair->findings->changes, "clips", name, "from %g s to %g s in", old, new);
        else if (same_surface && !moves_alike(pair, clips, old))
            finding_add(pair->findings->changes, "clips", name, "another motion in");
    }
}

void diff_facts(const struct asset *const assets[VERSIONS], const enum mesh_axis up[VERSIONS],
                bool looks_alike, const struct findings *findings)
{
    struct pair pair = pair_of(assets, up, findings);
    size_t earlier = json_array_size(findings->changes);
    compare_measures(&pair, compare_bounds(&pair));
    bool same_surface = distance_at_rest(&pair) <= LENGTH_TOLERANCE;
    if (!same_surface && looks_alike && json_array_size(findings->changes) == earlier)
        finding_add(findings->changes, "surface", NULL, "something has moved that no side shows");
    compare_unit(&pair);
    for (enum asset_list list = 0; list < LIST_MATERIALS; list++)
        compare_list(&pair, list);
    compare_clips(&pair, same_surface);
    compare_warnings(&pair);
    if (strcmp(assets[BEFORE]->info->format, assets[AFTER]->info->format) != 0)
        finding_add(findings->notes, "format", NULL, "from %s to %s", assets[BEFORE]->info->format,
                    assets[AFTER]->info->format);
}
