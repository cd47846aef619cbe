#include "cli/diff_report.h"

#include <string.h>

#include "base/macros.h"
#include "store/description.h"

const char *const diff_picture_names[] = {"before", "after", "difference"};

static void print_findings(const json_t *findings, const char *prefix)
{
    for (size_t i = 0; i < json_array_size(findings); i++) {
        const json_t *finding = json_array_get(findings, i);
        printf("  %s%s: %s", prefix, description_text(finding, "kind"),
               description_text(finding, "detail"));
        if (json_object_get(finding, "name"))
            printf(" \"%s\"", description_text(finding, "name"));
        putchar('\n');
    }
}

void diff_report_print(const json_t *result)
{
    printf("%s: %s\n", description_text(result, "status"), description_text(result, "path"));
    print_findings(json_object_get(result, "changes"), "");
    print_findings(json_object_get(result, "notes"), "note on ");
    fflush(stdout);
}

void diff_report_totals(const json_t *results, size_t unlisted, struct buffer *out)
{
    static const char *const statuses[] = {"changed", "added", "removed", "failed", "alike"};
    const char *separator = "";
    for (const char *const *status = statuses; status < statuses + LENGTH(statuses); status++) {
        size_t count = strcmp(*status, "alike") == 0 ? unlisted : 0;
        for (size_t i = 0; i < json_array_size(results); i++)
            count += strcmp(description_text(json_array_get(results, i), "status"), *status) == 0;
        if (count > 0) {
            buffer_printf(out, "%s%zu %s", separator, count, *status);
            separator = ", ";
        }
    }
    buffer_printf(out, "%s", *separator ? "" : "no models");
}

/* Appends printable text as a code span, the only place where GitHub leaves alone links, mentions
 * and emoji too. Its fence is longer than any run of backticks in the text (CommonMark, 6.1). */
static void append_code(struct buffer *out, const char *text)
{
    size_t longest = 0;
    for (const char *at = text; (at = strchr(at, '`')); at += strspn(at, "`"))
        longest = MAX(longest, strspn(at, "`"));
    const char *padding = longest > 0 ? " " : "";
    memset(buffer_extend(out, longest + 1), '`', longest + 1);
    buffer_printf(out, "%s%s%s", padding, text, padding);
    memset(buffer_extend(out, longest + 1), '`', longest + 1);
}

static void append_findings(struct buffer *out, const json_t *findings, const char *prefix)
{
    for (size_t i = 0; i < json_array_size(findings); i++) {
        const json_t *finding = json_array_get(findings, i);
        const char *name = description_text(finding, "name");
        buffer_printf(out, "- %s%s: %s%s", prefix, description_text(finding, "kind"),
                      description_text(finding, "detail"), *name ? " " : "");
        if (*name)
            append_code(out, name);
        buffer_printf(out, "\n");
    }
}

static void append_result(struct buffer *out, const json_t *result)
{
    buffer_printf(out, "\n## ");
    append_code(out, description_text(result, "path"));
    buffer_printf(out, ": %s\n\n", description_text(result, "status"));
    append_findings(out, json_object_get(result, "changes"), "");
    append_findings(out, json_object_get(result, "notes"), "note on ");
    const json_t *pictures = json_object_get(result, "pictures");
    for (size_t i = 0; pictures && i < LENGTH(diff_picture_names); i++)
        buffer_printf(out, "\n**%s** (front, right, back; left, top, bottom) ![%s](%s)\n",
                      diff_picture_names[i], diff_picture_names[i],
                      description_text(pictures, diff_picture_names[i]));
}

void diff_report_markdown(const json_t *results, size_t unlisted, struct buffer *out)
{
    buffer_printf(out, "# Models: ");
    diff_report_totals(results, unlisted, out);
    buffer_printf(out, "\n");
    for (size_t i = 0; i < json_array_size(results); i++)
        append_result(out, json_array_get(results, i));
}
