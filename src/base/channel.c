#include "base/channel.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"

union control {
    char bytes[CMSG_SPACE(sizeof(int) * CHANNEL_MAX_FDS)];
    struct cmsghdr alignment;
};

bool channel_open(int ends[2], struct error *err)
{
    return socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) == 0 ||
           fail_errno(err, "open a channel to a child process");
}

bool channel_send(int channel, const void *message, size_t size, const struct channel_fds *fds)
{
    union control control = {0};
    struct msghdr packet = {.msg_iov = &(struct iovec){(void *)message, size}, .msg_iovlen = 1};
    if (fds && fds->count > 0) {
        size_t bytes = sizeof(int) * fds->count;
        packet.msg_control = &control;
        packet.msg_controllen = CMSG_SPACE(bytes);
        control.alignment = (struct cmsghdr){
            .cmsg_len = CMSG_LEN(bytes), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
        memcpy(CMSG_DATA(&control.alignment), fds->fds, bytes);
    }
    return TEMP_FAILURE_RETRY(sendmsg(channel, &packet, MSG_NOSIGNAL | MSG_DONTWAIT)) ==
           (ssize_t)size;
}

static bool wait_readable(int channel, double deadline_ms)
{
    for (;;) {
        double left_ms = ceil(deadline_ms - clock_now_ms());
        struct pollfd watched = {.fd = channel, .events = POLLIN};
        int ready = poll(&watched, 1, (int)fmin(fmax(left_ms, 0), 1e9));
        if (ready > 0 || left_ms <= 0)
            return ready > 0;
    }
}

enum channel_result channel_receive(int channel, void *message, size_t size,
                                    struct channel_fds *fds, double deadline_ms)
{
    *fds = (struct channel_fds){0};
    if (deadline_ms != NO_DEADLINE && !wait_readable(channel, deadline_ms))
        return CHANNEL_TIMEOUT;

    union control control = {0};
    struct msghdr packet = {.msg_iov = &(struct iovec){message, size},
                            .msg_iovlen = 1,
                            .msg_control = &control,
                            .msg_controllen = sizeof control};
    ssize_t received = TEMP_FAILURE_RETRY(recvmsg(channel, &packet, MSG_CMSG_CLOEXEC));
    const struct cmsghdr *header = received < 0 ? NULL : CMSG_FIRSTHDR(&packet);
    if (header && header->cmsg_level == SOL_SOCKET && header->cmsg_type == SCM_RIGHTS) {
        fds->count = (header->cmsg_len - CMSG_LEN(0)) / sizeof(int);
        memcpy(fds->fds, CMSG_DATA(header), sizeof(int) * fds->count);
    }
    if (received == (ssize_t)size && !(packet.msg_flags & (MSG_TRUNC | MSG_CTRUNC)))
        return CHANNEL_OK;
    channel_close_fds(fds);
    return CHANNEL_CLOSED;
}

enum channel_result channel_await(int channel, void *message, size_t size, struct channel_fds *fds,
                                  const struct deadline *deadline)
{
    for (;;) {
        double until_ms = fmin(deadline->at_ms, clock_now_ms() + DEADLINE_POLL_MS);
        enum channel_result result = channel_receive(channel, message, size, fds, until_ms);
        if (result != CHANNEL_TIMEOUT || until_ms == deadline->at_ms)
            return result;
        if (deadline->abandoned && deadline->abandoned(deadline->context))
            return CHANNEL_ABANDONED;
    }
}

void channel_close_fds(struct channel_fds *fds)
{
    for (size_t i = 0; i < fds->count; i++)
        close(fds->fds[i]);
    fds->count = 0;
}
