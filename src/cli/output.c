#include "cli/output.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/macros.h"
#include "base/text.h"

/* The outputs that have a temporary file. A thread blocks signals while it holds the lock, so the
 * signal handler can take it too. */
static LIST_HEAD(, output) temporaries;
static atomic_flag temporaries_lock = ATOMIC_FLAG_INIT;

static sigset_t lock_temporaries(void)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    while (atomic_flag_test_and_set(&temporaries_lock))
        poll(NULL, 0, 1);
    return before;
}

static void unlock_temporaries(const sigset_t *mask)
{
    atomic_flag_clear(&temporaries_lock);
    pthread_sigmask(SIG_SETMASK, mask, NULL);
}

/* A container's first process survives a signal that it raises, and so has to exit. */
static void discard_and_end(int number)
{
    sigset_t others;
    lock_temporaries();
    for (struct output *each = LIST_FIRST(&temporaries); each; each = LIST_NEXT(each, link))
        unlink(each->temporary);
    signal(number, SIG_DFL);
    sigfillset(&others);
    sigdelset(&others, number);
    pthread_sigmask(SIG_SETMASK, &others, NULL);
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

static void forget_temporary(struct output *output)
{
    if (!output->temporary[0])
        return;
    sigset_t mask = lock_temporaries();
    LIST_REMOVE(output, link);
    unlock_temporaries(&mask);
    output->temporary[0] = '\0';
}

static bool cannot_write(const struct output *output, struct error *err)
{
    return fail(err, ERR_BAD_VALUE, "cannot write %s: %s", output->name, strerror(errno));
}

/* `old` describes the file to be replaced, whose permissions carry over; or it is NULL. */
static FILE *open_temporary(struct output *output, const struct stat *old)
{
    static pthread_once_t handlers_set = PTHREAD_ONCE_INIT;
    if (!old || !realpath(output->name, output->target))
        text_copy(output->target, sizeof output->target, output->name);
    const char *slash = strrchr(output->target, '/');
    snprintf(output->temporary, sizeof output->temporary, "%.*s.facetd-%08x",
             slash ? (int)(slash + 1 - output->target) : 0, output->target, arc4random());
    pthread_once(&handlers_set, discard_on_signals);
    sigset_t mask = lock_temporaries();
    FILE *file = fopen(output->temporary, "wxe");
    if (file)
        LIST_INSERT_HEAD(&temporaries, output, link);
    else
        output->temporary[0] = '\0';
    unlock_temporaries(&mask);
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
    if (!closed || (output->target[0] && rename(output->temporary, output->target) != 0))
        return cannot_write(output, err);
    forget_temporary(output);
    return true;
}

void output_finish(struct output *output)
{
    if (output->file)
        fclose(output->file);
    output->file = NULL;
    if (output->temporary[0])
        unlink(output->temporary);
    forget_temporary(output);
}

bool output_save(const char *path, const void *data, size_t size, struct error *err)
{
    struct output output;
    bool ok = output_init(&output, path, err) && output_write(&output, data, size, err) &&
              output_commit(&output, err);
    output_finish(&output);
    return ok; /* NOLINT(clang-analyzer-core.StackAddressEscape): it has left the list. */
}

bool output_save_png(const char *path, const struct image *picture, struct error *err)
{
    struct encoding encoding = {IMAGE_PNG, picture->width, picture->height, true, .frames = 1};
    struct buffer png = {0};
    bool ok =
        image_encode(&encoding, picture, &png, err) && output_save(path, png.data, png.size, err);
    buffer_finish(&png);
    return ok;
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
