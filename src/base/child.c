#include "base/child.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/channel.h"
#include "base/clock.h"

/* This uses posix_spawn because the parent has threads, and Mesa does not survive a fork. */
static int spawn(pid_t *pid, const char *command, char *const *environment, int channel)
{
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, channel, CHILD_CHANNEL);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_addclosefrom_np(&files, CHILD_CHANNEL + 1);

    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETPGROUP);

    char *arguments[] = {"facetd", (char *)command, NULL};
    int failure = posix_spawn(pid, "/proc/self/exe", &files, &attributes, arguments, environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    return failure;
}

bool child_init(struct child *child, const char *command, char *const *environment,
                struct error *err)
{
    int ends[2];
    *child = (struct child){0};
    if (!channel_open(ends, err))
        return false;
    pid_t pid;
    int failure = spawn(&pid, command, environment, ends[1]);
    close(ends[1]);
    if (failure) {
        close(ends[0]);
        errno = failure;
        return fail_errno(err, "start a child process");
    }
    *child = (struct child){.pid = pid, .channel = ends[0]};
    return true;
}

int child_finish(struct child *child, double grace_ms)
{
    int status = 0;
    if (child->pid == 0)
        return status;
    /* The channel hangs up when the child has exited, which is noticed sooner than by polling. */
    double deadline_ms = clock_now_ms() + grace_ms;
    shutdown(child->channel, SHUT_WR);
    poll(&(struct pollfd){.fd = child->channel}, 1, (int)grace_ms);
    close(child->channel);
    while (waitpid(child->pid, &status, WNOHANG) == 0) {
        if (clock_now_ms() >= deadline_ms)
            kill(child->pid, SIGKILL);
        usleep(100);
    }
    *child = (struct child){0};
    return status;
}
