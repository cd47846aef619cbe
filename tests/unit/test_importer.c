#include "unit.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/macros.h"
#include "import/sandbox/importer.h"
#include "import/sandbox/sandbox.h"

static const struct import_limits roomy = {1000000, .memory_mb = 512, .timeout_s = 60,
                                           .parallel = 1};

static bool denied(long result)
{
    return result < 0 && errno == EPERM;
}

/* Returns the number of the first attempt that was not denied, or 0. */
static int try_to_leave_the_sandbox(void)
{
    if (!sandbox_enter(&(struct sandbox_limits){64 * MIB, .cpu_s = 10}, &(struct error){0}))
        return 100;
    const bool results[] = {
        denied(open("/dev/null", O_RDONLY)),
        denied(access("/", F_OK)),
        denied(socket(AF_INET, SOCK_STREAM, 0)),
        denied(socket(AF_UNIX, SOCK_STREAM, 0)),
        denied(kill(getpid(), 0)),
        denied(execv("/bin/false", (char *[]){"false", NULL})),
        denied(fork()),
        mmap(NULL, 4096, PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED,
        SANDBOX_SANITIZED ||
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
    struct blob bytes, flat;
    struct mesh mesh;
    struct upload_file files[] = {{.size = text.size}, {.name = "a.mtl"}};
    assert_true(blob_init_copy(&bytes, text.data, text.size, &err));
    if (importer_run(importer, &(struct upload){&bytes, files, 2, .to_keep = true}, &flat, &mesh,
                     &err)) {
        assert_int_equal(mesh.info->triangles, triangles);
        assert_int_equal(mesh.info->warning_count, 0);
    }
    blob_finish(&flat);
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
        cmocka_unit_test(a_dead_server_is_replaced),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
