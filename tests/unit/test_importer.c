#include "unit.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/macros.h"
#include "base/parallel.h"
#include "base/text.h"
#include "import/sandbox/importer.h"
#include "import/sandbox/sandbox.h"
#include "import/side_files/broker.h"

static const struct import_limits roomy = {1000000, .memory_mb = 512, .timeout_s = 60,
                                           .parallel = 1};

static bool denied(long result)
{
    return result < 0 && errno == EPERM;
}

static void *do_nothing(void *context)
{
    return context;
}

/* Each of two threads waits for the other, so both take a turn. */
struct meeting {
    atomic_int arrived, denied;
};

static void try_to_open(void *context, size_t index)
{
    (void)index;
    struct meeting *meeting = context;
    for (meeting->arrived++; meeting->arrived < 2;)
        sched_yield();
    meeting->denied += denied(open("/dev/null", O_RDONLY));
}

/* Returns the number of the first attempt that was not denied, or 0. */
static int try_to_leave_the_sandbox(void)
{
    struct thread_pool *threads = thread_pool_create(2);
    thread_pool_await_start(threads);
    struct meeting meeting = {0};
    if (!sandbox_enter(&(struct sandbox_limits){64 * MIB, 64 * MIB, .cpu_s = 10},
                       &(struct error){0}))
        return 100;
    thread_pool_for(threads, 2, try_to_open, &meeting);
    const bool results[] = {
        meeting.denied == 2,
        pthread_create(&(pthread_t){0}, NULL, do_nothing, NULL) != 0,
        denied(open("/dev/null", O_RDONLY)),
        denied(access("/", F_OK)),
        denied(socket(AF_INET, SOCK_STREAM, 0)),
        denied(socket(AF_UNIX, SOCK_STREAM, 0)),
        denied(kill(getpid(), 0)),
        denied(execv("/bin/false", (char *[]){"false", NULL})),
        denied(fork()),
        mmap(NULL, 4096, PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED,
        MEMORY_SANITIZED ||
            mmap(NULL, 128 * MIB, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED,
    };
    for (size_t i = 0; i < LENGTH(results); i++)
        if (!results[i])
            return (int)i + 1;
    return 0;
}

static void the_sandbox_denies_files_sockets_and_processes(void **state)
{
    (void)state;
    pid_t pid = fork();
    if (pid == 0)
        _exit(try_to_leave_the_sandbox());
    int status;
    assert_int_equal(waitpid(pid, &status, 0), pid);
    assert_int_equal(status, 0);
}

/* Imports a strip of triangles, with its material file beside it. */
static struct error import_strip(struct importer *importer, int triangles)
{
    struct buffer text = {0};
    buffer_printf(&text, "mtllib a.mtl\nv -2 0 0\nv -1 1 0\n");
    for (int i = 0; i < triangles; i++)
        buffer_printf(&text, "v %d %d 0\nf -3 -2 -1\n", i, i % 2);
    struct error err = {0};
    struct blob bytes, blob;
    struct asset asset;
    struct upload_file files[] = {{.size = text.size}, {.name = "a.mtl"}};
    assert_true(blob_init_copy(&bytes, text.data, text.size, &err));
    if (importer_run(importer, &(struct upload){&bytes, files, 2, .to_keep = true}, &blob, &asset,
                     &err)) {
        assert_int_equal(asset.info->whole.triangles, triangles);
        assert_int_equal(asset.info->warning_count, 0);
    }
    asset_finish(&asset);
    blob_finish(&blob);
    blob_finish(&bytes);
    buffer_finish(&text);
    return err;
}

static void assert_refused(struct import_limits limits, const char *setting)
{
    struct importer *importer = importer_create(&limits, &(struct error){0});
    struct error err = import_strip(importer, 600000);
    assert_int_equal(err.code, ERR_LIMIT);
    assert_non_null(strstr(err.detail, setting));
    if (limits.timeout_s > 0)
        assert_int_equal(import_strip(importer, 5).code, ERR_NONE);
    importer_destroy(importer);
}

static void each_limit_costs_one_refusal(void **state)
{
    (void)state;
    struct import_limits few = roomy, small = roomy, hasty = roomy;
    few.max_triangles = 10;
    small.memory_mb = 16;
    hasty.timeout_s = 0;
    assert_refused(few, "--max-triangles");
    assert_refused(small, "--import-memory-mb");
    assert_refused(hasty, "--timeout");
}

/* A backend that cannot list its files. It has a model, its library, and any PNG file, empty. */
struct fake_backend {
    unsigned delay_us;
    const char *library;
    size_t reads;
};

static enum backend_result read_fake(void *context, const char *path, uint64_t max_size,
                                     struct blob *bytes, struct error *err)
{
    struct fake_backend *fake = context;
    assert_true(*path != '/' && !path_is_hidden(path) && strlen(path) < UPLOAD_NAME_SIZE);
    assert_string_equal(path_normalize(path).text, path);
    usleep(fake->delay_us);
    fake->reads++;
    const char *text = !strcmp(path, "kit/a.obj")     ? "mtllib ..\\b%20c.mtl\nv 0 0 0\n"
                       : !strcmp(path, "b c.mtl")     ? fake->library
                       : text_ends_like(path, ".png") ? ""
                                                      : NULL;
    if (!text)
        return BACKEND_MISSING;
    assert_true(strlen(text) <= max_size && blob_write(bytes, text, strlen(text), err));
    return BACKEND_READ;
}

static void open_fake(struct broker *broker, struct fake_backend *fake)
{
    assert_true(broker_init(broker, (struct broker_backend){read_fake, NULL, fake}, "kit/a.obj",
                            MIB, &(struct error){0}));
}

static void a_backend_needs_no_listing_and_a_replay_no_parser(void **state)
{
    (void)state;
    struct fake_backend fake = {.library = "map_Kd maps/a.png\nmap_Ks gone.jpg\n"};
    struct broker first, second;
    struct importer *importer = importer_create(&roomy, &(struct error){0});
    open_fake(&first, &fake);
    importer_find_files(importer, &first.upload);
    importer_destroy(importer);
    assert_int_equal(first.file_count, 2);
    assert_string_equal(first.files[0].name, "b c.mtl");
    assert_string_equal(first.files[1].name, "maps/a.png");

    open_fake(&second, &fake);
    assert_true(broker_replay(&second, &first.log));
    assert_memory_equal(second.files, first.files, 2 * sizeof *first.files);
    broker_finish(&second);
    fake.library = NULL;
    open_fake(&second, &fake);
    assert_false(broker_replay(&second, &first.log));
    broker_finish(&second);
    broker_finish(&first);
}

static void the_deadline_holds_while_a_parser_keeps_asking(void **state)
{
    (void)state;
    enum { PATHS = 2000 };
    struct buffer library = {0};
    for (int i = 0; i < PATHS; i++)
        buffer_printf(&library, "map_Kd %d.jpg\n", i);
    struct fake_backend fake = {.delay_us = 2000, .library = (const char *)library.data};
    struct import_limits hasty = roomy;
    hasty.timeout_s = 0.1;
    struct importer *importer = importer_create(&hasty, &(struct error){0});
    struct broker broker;
    struct blob blob;
    struct error err = {0};
    open_fake(&broker, &fake);
    assert_false(importer_run(importer, &broker.upload, &blob, &(struct asset){0}, &err));
    assert_non_null(strstr(err.detail, "--timeout"));
    assert_true(fake.reads < PATHS);
    broker_finish(&broker);
    importer_destroy(importer);
    buffer_finish(&library);
}

/* read_fake checks each path that reaches it. */
static void no_lookup_leads_outside_or_to_a_hidden_file(void **state)
{
    (void)state;
    static const char *const pieces[] = {"/", "\\", "..", ".", "a", "%2e", "%2f", "%00", "\xff"};
    struct fake_backend fake = {0};
    struct broker broker;
    unsigned seed = 1;
    open_fake(&broker, &fake);
    for (uint32_t i = 0; i < 3000; i++) {
        struct lookup lookup = {.kind = i % 3};
        char *ends[] = {lookup.from.text, lookup.path.text};
        for (size_t k = 0; k < 12; k++)
            ends[k % 2] = stpcpy(ends[k % 2], pieces[(size_t)rand_r(&seed) % LENGTH(pieces)]);
        if (i % 100 == 0)
            memset(&lookup, 'a', sizeof lookup);
        const struct broker_file *file;
        struct blob bytes;
        assert_true(broker_find(&broker, lookup, &file, &bytes, &(struct error){0}));
        assert_null(file);
    }
    assert_true(fake.reads > 500);
    broker_finish(&broker);
}

static pid_t only_child(void)
{
    FILE *list = fopen("/proc/thread-self/children", "r");
    char line[32] = "";
    assert_non_null(list);
    assert_non_null(fgets(line, sizeof line, list));
    fclose(list);
    return (pid_t)strtol(line, NULL, 10);
}

static void a_dead_server_is_replaced(void **state)
{
    (void)state;
    struct importer *importer = importer_create(&roomy, &(struct error){0});
    assert_int_equal(import_strip(importer, 3).code, ERR_NONE);
    assert_int_equal(kill(only_child(), SIGKILL), 0);
    assert_int_equal(import_strip(importer, 4).code, ERR_NONE);
    importer_destroy(importer);
    assert_int_equal(waitpid(-1, NULL, WNOHANG), -1);
}

int main(int argc, char **argv)
{
    if (argc == 2 && strcmp(argv[1], IMPORTER_COMMAND) == 0)
        return importer_main();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_sandbox_denies_files_sockets_and_processes),
        cmocka_unit_test(each_limit_costs_one_refusal),
        cmocka_unit_test(a_backend_needs_no_listing_and_a_replay_no_parser),
        cmocka_unit_test(the_deadline_holds_while_a_parser_keeps_asking),
        cmocka_unit_test(no_lookup_leads_outside_or_to_a_hidden_file),
        cmocka_unit_test(a_dead_server_is_replaced),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
