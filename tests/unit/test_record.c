#include "unit.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/macros.h"
#include "store/disk.h"
#include "store/record.h"

#define HASH "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"
/* The tag is from `printf fox | sha256sum`. */
#define PATH "names/fox+776cb326ab0cd5f0"

static json_t *description_with(size_t part_count)
{
    json_t *parts = json_array();
    for (size_t i = 0; i < part_count; i++)
        json_array_append_new(parts, json_pack("{so}", "name", json_sprintf("part \"%zu\"", i)));
    return json_pack("{ss ss ss si so s[s]}", "name", "fox", "created", "2009-02-13T23:31:30Z",
                     "hash", HASH, "triangles", 12, "parts", parts, "warnings", "a warning");
}

/* Whatever its length, a record starts with less than 16 KiB of JSON that has the counts. */
static void check_head(int root)
{
    char text[16384];
    assert_true(disk_read_text(root, PATH, text, sizeof text));
    json_t *head = json_loads(text, 0, NULL);
    assert_int_equal(json_integer_value(json_object_get(head, "triangles")), 12);
    json_decref(head);
}

static void check_round_trip(int root, size_t part_count)
{
    struct error err = {0};
    struct record record;
    struct stat status;
    json_t *written = description_with(part_count);
    assert_true(record_write(root, written, &err));
    check_head(root);

    assert_true(record_read(root, "fox", &record, &err));
    assert_string_equal(record.hash, HASH);
    assert_true(record.has_warnings && !record.is_stale);
    assert_int_equal(fstatat(root, PATH, &status, 0), 0);
    assert_int_equal(record.usage, status.st_size > 4096 ? status.st_size : 4096);
    assert_int_equal(record.usage, record_usage(written));

    json_t *loaded = record_load(root, "fox", &record, &err);
    assert_true(json_equal(loaded, written) && !record.is_stale);
    json_decref(loaded);
    json_decref(written);
}

static void descriptions_of_any_length_come_back(void **state)
{
    (void)state;
    char folder[] = "record-XXXXXX";
    assert_non_null(mkdtemp(folder));
    int root = open(folder, O_RDONLY | O_DIRECTORY);
    assert_true(mkdirat(root, "names", 0700) == 0 && mkdirat(root, "incoming", 0700) == 0);
    /* 679 parts are just within 16 KiB, and 680 just past it. */
    static const size_t counts[] = {0, 300, 679, 680, 50000};
    for (size_t i = 0; i < LENGTH(counts); i++)
        check_round_trip(root, counts[i]);
    assert_true(record_remove(root, "fox", &(struct error){0}));
    unlinkat(root, "names", AT_REMOVEDIR);
    unlinkat(root, "incoming", AT_REMOVEDIR);
    close(root);
    rmdir(folder);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(descriptions_of_any_length_come_back)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
