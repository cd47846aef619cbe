/* facetd compare */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "base/macros.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/output.h"
#include "image/compare.h"
#include "image/png_read.h"

enum { UNSET = -1 };

struct options {
    int64_t threshold, max_pixels, max_patch;
    char diff[PATH_MAX];
    bool json;
};

static const struct param flags[] = {
    {"threshold", INTEGER(struct options, threshold, 0, 255), NULL, NULL},
    {"max-pixels", INTEGER(struct options, max_pixels, 0, 1e12), NULL, NULL},
    {"max-patch", INTEGER(struct options, max_patch, 0, 1e12), NULL, NULL},
    {"diff", TEXT(struct options, diff), NULL, NULL},
    {"json", BOOLEAN(struct options, json), NULL, NULL},
};

void compare_print_help(FILE *out)
{
    fputs("Usage: facetd compare A.png B.png [--FLAG]...\n\n"
          "Exits with 0 when two pictures are alike, 1 when they are not, and 2 on an error.\n"
          "They are compared over black and over white. The defaults pass rounding and lone\n"
          "pixels along edges, and catch any patch that has changed. - is standard input.\n\n"
          "  --threshold N    A pixel differs when a channel is off by more than N of 255\n"
          "                   (default 5).\n"
          "  --max-pixels N   How many may differ (default (width + height) / 4).\n"
          "  --max-patch N    How many of those may be joined side by side (default 6, or\n"
          "                   --max-pixels when that is given).\n"
          "  --diff OUT.png   When they are not alike, write B faded, with differences in red.\n"
          "  --json           Print the result as JSON.\n\n"
          "Examples:\n"
          "  facetd compare expected.png actual.png --diff changes.png\n"
          "  facetd compare a.png b.png --threshold 0 --max-pixels 0\n",
          out);
}

static bool check_options(const struct options *options, const struct buffer *operands,
                          struct error *err)
{
    char *const *paths = BUFFER_ITEMS(operands, char *);
    if (BUFFER_COUNT(operands, char *) != 2)
        return fail(err, ERR_BAD_VALUE, "give two PNG files to compare; see --help");
    if (strcmp(options->diff, "-") == 0)
        return fail(err, ERR_CONFLICT, "the result goes to standard output; give --diff a file");
    return output_check_overwrite(options->diff, paths[0], err) &&
           output_check_overwrite(options->diff, paths[1], err);
}

static bool load(const char *path, struct image *image, struct error *err)
{
    struct blob file;
    bool ok = blob_init_file(&file, strcmp(path, "-") == 0 ? "/dev/stdin" : path, err) &&
              png_read_still(path, file.data, file.size, image, err);
    blob_finish(&file);
    return ok;
}

static bool write_diff(const char *path, const struct comparison *comparison, struct image *picture,
                       struct error *err)
{
    compare_paint(comparison, picture);
    return output_save_png(path, picture, err);
}

static void default_limits(struct options *options, const struct image *image)
{
    if (options->max_patch == UNSET)
        options->max_patch = options->max_pixels == UNSET ? COMPARE_MAX_PATCH : options->max_pixels;
    if (options->max_pixels == UNSET)
        options->max_pixels = MAX(compare_default_max_pixels(image), options->max_patch);
}

static void report_json(const struct options *options, const struct comparison *c, bool alike)
{
    json_t *box = c->pixels ? json_pack("{si si si si}", "x", c->left, "y", c->top, "width",
                                        c->right - c->left + 1, "height", c->bottom - c->top + 1)
                            : json_null();
    options_print_json(
        json_pack("{sb s[[ii][ii]] sI sI si so sI sI sI}", "alike", alike, "sizes", c->width,
                  c->height, c->width, c->height, "pixels", (json_int_t)c->pixels, "largest_patch",
                  (json_int_t)c->largest_patch, "largest_gap", c->largest_gap, "box", box,
                  "threshold", (json_int_t)options->threshold, "max_pixels",
                  (json_int_t)options->max_pixels, "max_patch", (json_int_t)options->max_patch));
}

static void report(const struct options *options, const struct comparison *c, bool alike)
{
    if (options->json)
        report_json(options, c, alike);
    else if (c->pixels == 0)
        printf("alike: no pixel differs by more than %d\n", c->largest_gap);
    else
        printf("%s: %" PRId64 " pixels differ (--max-pixels %" PRId64 "), %" PRId64
               " in one patch (--max-patch %" PRId64 "), by up to %d, from %d,%d to %d,%d\n",
               alike ? "alike" : "not alike", c->pixels, options->max_pixels, c->largest_patch,
               options->max_patch, c->largest_gap, c->left, c->top, c->right, c->bottom);
}

static int report_sizes(const struct options *options, const struct image *a, const struct image *b)
{
    if (options->json)
        options_print_json(json_pack("{sb s[[ii][ii]]}", "alike", false, "sizes", a->width,
                                     a->height, b->width, b->height));
    else
        printf("not alike: the sizes are %dx%d and %dx%d\n", a->width, a->height, b->width,
               b->height);
    return EXIT_NOT_ALIKE;
}

static int compare_images(struct options *options, const struct image *a, struct image *b,
                          struct error *err)
{
    if (a->width != b->width || a->height != b->height)
        return report_sizes(options, a, b);
    struct comparison found;
    default_limits(options, a);
    compare_init(&found, a, b, (int)options->threshold);
    bool alike = found.pixels <= options->max_pixels && found.largest_patch <= options->max_patch;
    bool ok = alike || !options->diff[0] || write_diff(options->diff, &found, b, err);
    if (ok)
        report(options, &found, alike);
    compare_finish(&found);
    return !ok ? EXIT_ERROR : alike ? EXIT_ALIKE : EXIT_NOT_ALIKE;
}

int compare_run(char *const *arguments)
{
    struct options options = {COMPARE_THRESHOLD, .max_pixels = UNSET, .max_patch = UNSET};
    struct buffer paths = {0};
    struct image a = {0}, b = {0};
    struct error err = {0};
    bool ok = options_read(&(struct options_desc){{flags, LENGTH(flags)}, &options, NULL},
                           arguments, &paths, &err) &&
              check_options(&options, &paths, &err) &&
              load(BUFFER_ITEMS(&paths, char *)[0], &a, &err) &&
              load(BUFFER_ITEMS(&paths, char *)[1], &b, &err);
    int status = ok ? compare_images(&options, &a, &b, &err) : EXIT_ERROR;
    if (status == EXIT_ERROR)
        log_line("%s", err.detail);
    free(a.pixels);
    free(b.pixels);
    buffer_finish(&paths);
    return status;
}
