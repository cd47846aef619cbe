/* A listening TCP socket. Private to src/http. */
#pragma once

#include "base/error.h"

struct listener {
    int fd; /* -1 when closed. */
    bool is_loopback;
    char address[96]; /* What was bound, as HOST:PORT or [IPV6]:PORT. */
};

bool listener_init(struct listener *listener, const char *address, struct error *err);
void listener_finish(struct listener *listener);
