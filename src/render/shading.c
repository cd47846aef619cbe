#include "render/shading.h"

#include <stdatomic.h>

#include "render/draw_list.h"

/* Strips are lit together until their records take about this many texels. */
enum { GROUP_TEXELS = 1 << 19 };

/* How one draw is lit. */
struct plan {
    struct shader_key key;
    size_t points; /* For each fragment. */
    size_t record_size;
    struct lighting_range range; /* In the present group of strips. */
};

/* Where the fragments of one draw in one strip go. */
struct segment {
    size_t first_slot, first_texel;
};

struct job {
    struct shading *shading;
    const struct shading_desc *desc;
    const struct draw *draws;
    size_t draw_count;
    struct plan *plans;

    size_t first_strip, strip_count; /* The present group. */
    struct segment *segments;        /* By its strips, then by draw. */
    quad_bits *records;
    atomic_uint translucent_shades;
};

static void gather_strip(void *context, size_t strip)
{
    const struct job *job = context;
    fragment_list_gather(&job->shading->lists[strip], job->desc->visibility, strip, job->draws,
                         job->draw_count);
}

static size_t slots_of(const struct job *job, size_t strip, size_t draw)
{
    size_t count;
    fragment_list_of_draw(&job->shading->lists[strip], draw, &count);
    return count * job->plans[draw].points;
}

static void choose_group(struct job *job)
{
    size_t strips = visibility_strips(job->desc->visibility), end = job->first_strip;
    for (size_t texels = 0; end < strips && texels < GROUP_TEXELS; end++)
        for (size_t draw = 0; draw < job->draw_count; draw++)
            texels += slots_of(job, end, draw) * job->plans[draw].record_size;
    job->strip_count = end - job->first_strip;
}

/* Gives each draw one range of slots, and returns where the last one ends. */
static struct segment lay_out_group(struct job *job)
{
    struct segment next = {0};
    job->segments =
        buffer_reserve(&job->shading->segments, job->strip_count * job->draw_count * sizeof next);
    for (size_t draw = 0; draw < job->draw_count; draw++) {
        struct plan *plan = &job->plans[draw];
        size_t count = 0;
        for (size_t i = 0; i < job->strip_count; i++) {
            job->segments[i * job->draw_count + draw] = (struct segment){
                next.first_slot + count, next.first_texel + count * plan->record_size};
            count += slots_of(job, job->first_strip + i, draw);
        }
        plan->range = (struct lighting_range){next.first_slot, count, next.first_texel};
        next.first_slot += roundup(count, 4);
        next.first_texel += roundup(count, 4) * plan->record_size;
    }
    return next;
}

static void interpolate_strip(void *context, size_t index)
{
    const struct job *job = context;
    const struct fragment_list *list = &job->shading->lists[job->first_strip + index];
    for (size_t draw = 0, count; draw < job->draw_count; draw++) {
        const struct fragment *fragments = fragment_list_of_draw(list, draw, &count);
        if (fragments)
            records_write_fragments(job->desc->visibility, &job->desc->light, &job->draws[draw],
                                    &job->plans[draw].key, fragments, count,
                                    job->records +
                                        job->segments[index * job->draw_count + draw].first_texel);
    }
}

static void composite_strip(void *context, size_t index)
{
    struct job *job = context;
    const struct shading_desc *desc = job->desc;
    size_t strip = job->first_strip + index;
    const struct fragment_list *list = &job->shading->lists[strip];
    compositor_cover(desc->compositor, desc->visibility, strip, desc->is_translucent);
    for (size_t draw = 0; draw < job->draw_count; draw++) {
        struct lit_fragments lit = {.strip = strip,
                                    .pass = &job->shading->pass,
                                    .first_slot =
                                        job->segments[index * job->draw_count + draw].first_slot,
                                    .is_per_sample = job->plans[draw].points > 1};
        lit.fragments = fragment_list_of_draw(list, draw, &lit.count);
        if (desc->is_translucent)
            compositor_add_translucent(desc->compositor, &lit, desc->visibility);
        else if (!compositor_add_opaque(desc->compositor, &lit))
            job->translucent_shades |= draw_shade_bit(desc->state, &job->draws[draw]);
    }
}

static bool light_group(struct job *job, struct error *err)
{
    const struct frame_state *state = job->desc->state;
    struct lighting_pass *pass = &job->shading->pass;
    struct segment end = lay_out_group(job);
    if (end.first_slot == 0)
        return true;
    int outputs = job->desc->is_translucent ? OUTPUT_COUNT : state->scene->glow > 0 ? 2 : 1;
    job->records = lighting_pass_map(pass, end.first_slot, end.first_texel, outputs, err);
    if (!job->records)
        return false;
    thread_pool_for(state->context->threads, job->strip_count, interpolate_strip, job);
    lighting_pass_unmap();
    for (size_t i = 0; i < job->draw_count; i++) {
        const struct plan *plan = &job->plans[i];
        if (plan->range.slot_count > 0 &&
            !lighting_pass_draw(state, &job->draws[i], &plan->key, &plan->range, err))
            return false;
    }
    lighting_pass_read(pass);
    thread_pool_for(state->context->threads, job->strip_count, composite_strip, job);
    return true;
}

static bool shade_draws(void *context, const struct draw *draws, size_t count, struct error *err)
{
    struct job *job = context;
    const struct shading_desc *desc = job->desc;
    job->draws = draws;
    job->draw_count = count;
    job->plans = buffer_reserve(&job->shading->plans, count * sizeof *job->plans);
    for (size_t i = 0; i < count; i++) {
        struct shader_key key =
            lighting_key(desc->state, &draws[i], desc->is_translucent ? FEATURE_TRANSLUCENCY : 0);
        job->plans[i] = (struct plan){key, shader_key_is_per_sample(&key) ? SAMPLES : 1,
                                      .record_size = (size_t)shader_key_layout(&key).size};
    }
    size_t strips = visibility_strips(desc->visibility);
    thread_pool_for(desc->state->context->threads, strips, gather_strip, job);
    for (job->first_strip = 0; job->first_strip < strips; job->first_strip += job->strip_count) {
        choose_group(job);
        if (!light_group(job, err))
            return false;
    }
    return true;
}

bool shading_run(struct shading *shading, const struct shading_desc *desc, struct error *err)
{
    struct job job = {.shading = shading, .desc = desc};
    bool ok = draw_list_visit(desc->state, shade_draws, &job, err);
    *desc->translucent_shades |= job.translucent_shades;
    return ok;
}

void shading_finish(struct shading *shading)
{
    lighting_pass_finish(&shading->pass);
    for (size_t i = 0; i < MAX_STRIPS; i++)
        fragment_list_finish(&shading->lists[i]);
    buffer_finish(&shading->plans);
    buffer_finish(&shading->segments);
}
