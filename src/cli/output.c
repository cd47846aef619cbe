#include "cli/output.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/macros.h"
#include "base/text.h"

static char temporary[PATH_MAX];
static atomic_bool has_temporary;

static void discard(void)
{
    if (atomic_exchange(&has_temporary, false))
        unlink(temporary);
}

/* A container's first process survives a signal that it raises, and so has to exit. */
static void discard_and_end(int number)
{
    sigset_t none;
    discard();
    signal(number, SIG_DFL);
    sigemptyset(&none);
    pthread_sigmask(SIG_SETMASK, &none, NULL);
    raise(number);
    _exit(128 + number);
}

/* A signal that the caller had us ignore, as nohup does, stays ignored. */
static void discard_on_signals(void)
{
    static const int numbers[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    for (size_t i = 0; i < LENGTH(numbers); i++)
        if (signal(numbers[i], discard_and_end) == SIG_IGN)
            signal(numbers[i], SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

static bool cannot_write(const struct output *output, struct error *err)
{
    return fail(err, ERR_BAD_VALUE, "cannot write %s: %s", output->name, strerror(errno));
}

/* `old` describes the file to be replaced, whose permissions carry over; or it is NULL. */
static FILE *open_temporary(struct output *output, const struct stat *old)
{
    if (!old || !realpath(output->name, output->target))
        text_copy(output->target, sizeof output->target, output->name);
    const char *slash = strrchr(output->target, '/');
    snprintf(temporary, sizeof temporary, "%.*s.facetd-%08x",
             slash ? (int)(slash + 1 - output->target) : 0, output->target, arc4random());
    discard_on_signals();
    has_temporary = true;
    FILE *file = fopen(temporary, "wxe");
    has_temporary = file != NULL;
    if (file && old)
        fchmod(fileno(file), old->st_mode & ACCESSPERMS);
    return file;
}

bool output_init(struct output *output, const char *path, struct error *err)
{
    struct stat old;
    bool exists = stat(path, &old) == 0;
    *output = (struct output){.name = path};
    if (strcmp(path, "-") == 0) {
        output->name = "standard output";
        output->file = fdopen(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0), "w");
    } else if (exists && !S_ISREG(old.st_mode)) {
        output->file = fopen(path, "we");
    } else {
        output->file = open_temporary(output, exists ? &old : NULL);
    }
    if (!output->file)
        return cannot_write(output, err);
    return !isatty(fileno(output->file)) ||
           fail(err, ERR_BAD_VALUE, "%s is a terminal; name a file, or redirect it", output->name);
}

bool output_write(struct output *output, const void *data, size_t size, struct error *err)
{
    return size == 0 || fwrite(data, size, 1, output->file) == 1 || cannot_write(output, err);
}

bool output_commit(struct output *output, struct error *err)
{
    bool closed = fclose(output->file) == 0;
    output->file = NULL;
    if (!closed || (output->target[0] && rename(temporary, output->target) != 0))
        return cannot_write(output, err);
    has_temporary = false;
    return true;
}

void output_finish(struct output *output)
{
    if (output->file)
        fclose(output->file);
    output->file = NULL;
    discard();
}

void output_make_folders(const char *path)
{
    char folder[PATH_MAX];
    for (const char *slash = path; (slash = strchr(slash, '/')); slash++) {
        snprintf(folder, sizeof folder, "%.*s", (int)(slash - path), path);
        mkdir(folder, ACCESSPERMS);
    }
}

bool output_file_id(const char *path, FILE *standard, char file_id[OUTPUT_FILE_ID_SIZE])
{
    struct stat status;
    if ((strcmp(path, "-") == 0 ? fstat(fileno(standard), &status) : stat(path, &status)) != 0)
        return false;
    snprintf(file_id, OUTPUT_FILE_ID_SIZE, "%llx:%llx", (unsigned long long)status.st_dev,
             (unsigned long long)status.st_ino);
    return S_ISREG(status.st_mode);
}

bool output_check_overwrite(const char *path, const char *input, struct error *err)
{
    char to[OUTPUT_FILE_ID_SIZE], from[OUTPUT_FILE_ID_SIZE];
    bool same = output_file_id(path, stdout, to) && output_file_id(input, stdin, from) &&
                strcmp(to, from) == 0;
    return !same || fail(err, ERR_CONFLICT,
                         "writing %s would replace the input %s; choose another name", path, input);
}
