#include "unit.h"

#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "base/blob.h"
#include "base/channel.h"
#include "base/clock.h"
#include "base/macros.h"
#include "base/text.h"

static void text_keeps_only_printable_utf8(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"a\r\nb\x7f", "a??b?"},
        {"caf\xc3\xa9 \xe2\x82\xac \xf0\x9f\x98\x80", "caf\xc3\xa9 \xe2\x82\xac \xf0\x9f\x98\x80"},
        {"caf\xe9", "caf?"},
        {"\xc0\xaf", "??"},
        {"\xed\xa0\x80", "???"},
        {"\xf4\x90\x80\x80", "????"},
        {"cut \xe2\x82", "cut ??"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        char text[32];
        text_copy(text, sizeof text, cases[i][0]);
        text_make_printable(text);
        assert_string_equal(text, cases[i][1]);
    }
}

static void nearest_finds_the_intended_name(void **state)
{
    (void)state;
    static const char *const names[] = {"width", "height", "camera.yaw", "glow", "up"};
    static const char *const cases[][2] = {
        {"widht", "width"}, {"Height", "height"}, {"yaw", "camera.yaw"}};
    for (size_t i = 0; i < LENGTH(cases); i++) {
        struct nearest nearest = {.word = cases[i][0]};
        for (size_t k = 0; k < LENGTH(names); k++)
            nearest_offer(&nearest, names[k]);
        assert_string_equal(nearest.best, cases[i][1]);
    }
}

static void the_first_error_wins(void **state)
{
    (void)state;
    struct error err = {0};
    error_record(&err, ERR_LIMIT, "first");
    error_record(&err, ERR_INTERNAL, "second");
    assert_int_equal(error_status(err.code), 422);
    assert_string_equal(err.detail, "first");
}

static void a_sealed_blob_crosses_a_channel(void **state)
{
    (void)state;
    struct error err = {0};
    struct blob sent, received;
    struct channel_fds fds;
    int ends[2], message = 7;
    assert_true(channel_open(ends, &err) && blob_init_copy(&sent, "facet", 5, &err));
    assert_int_equal(channel_receive(ends[1], &message, sizeof message, &fds, clock_now_ms()),
                     CHANNEL_TIMEOUT);
    assert_true(
        channel_send(ends[0], &message, sizeof message, &(struct channel_fds){1, {sent.fd}}));
    assert_int_equal(channel_receive(ends[1], &message, sizeof message, &fds, NO_DEADLINE),
                     CHANNEL_OK);
    assert_true(blob_adopt_sealed(&received, fds.fds[0], &err));
    assert_memory_equal(received.data, "facet", 5);
    assert_int_equal(write(sent.fd, "x", 1), -1);
    blob_finish(&sent);
    blob_finish(&received);
    close(ends[0]);
    close(ends[1]);
}

static void a_blob_that_could_change_is_refused(void **state)
{
    (void)state;
    struct error err = {0};
    struct blob open, received;
    assert_true(blob_begin(&open, BLOB_IN_MEMORY, &err));
    assert_false(blob_adopt_sealed(&received, dup(open.fd), &err));
    blob_finish(&open);
}

static void a_full_temporary_folder_is_not_a_full_store(void **state)
{
    (void)state;
    struct error err = {0};
    struct blob blob = {.fd = open("/dev/full", O_WRONLY | O_CLOEXEC)};
    assert_false(blob_write(&blob, "x", 1, &err));
    assert_int_equal(err.code, ERR_TEMP_FULL);
    blob_finish(&blob);
}

static void *wait_for_everything(void *lease)
{
    budget_wait(lease, 100, &(struct deadline){.at_ms = NO_DEADLINE}, &(struct error){0});
    return NULL;
}

static void a_large_lease_is_not_overtaken(void **state)
{
    (void)state;
    struct lease held = {.account = ACCOUNT_WORK}, large = held, small = held;
    struct error late = {0}, never = {0};
    struct deadline passed = {.at_ms = 0};
    budget_set_limit(ACCOUNT_WORK, 100);
    assert_true(budget_try(&held, 10));
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, wait_for_everything, &large), 0);
    while (!budget_has_waiters(ACCOUNT_WORK))
        usleep(1000);
    assert_false(budget_try(&small, 1));
    assert_false(budget_wait(&small, 1, &passed, &late));
    assert_false(budget_wait(&small, 101, &passed, &never));
    assert_int_equal(error_status(late.code), 503);
    assert_int_equal(error_status(never.code), 422);
    budget_set(&held, 0);
    pthread_join(thread, NULL);
    assert_int_equal(large.bytes, 100);
    assert_int_equal(budget_used(ACCOUNT_WORK), 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(text_keeps_only_printable_utf8),
        cmocka_unit_test(nearest_finds_the_intended_name),
        cmocka_unit_test(the_first_error_wins),
        cmocka_unit_test(a_sealed_blob_crosses_a_channel),
        cmocka_unit_test(a_blob_that_could_change_is_refused),
        cmocka_unit_test(a_full_temporary_folder_is_not_a_full_store),
        cmocka_unit_test(a_large_lease_is_not_overtaken),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
