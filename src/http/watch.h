/* Cuts off connections that overrun a deadline, which libmicrohttpd's own timeout cannot do: a byte
 * now and then resets that. Private to src/http. */
#pragma once

#include "base/error.h"

struct watch;
struct watched; /* One connection. Its functions are for that connection's thread. */

struct watch *watch_create(struct error *err);

/* No connection may be left. Accepts NULL. */
void watch_destroy(struct watch *watch);

/* The socket must stay open until watch_remove. It starts without a deadline. */
struct watched *watch_add(struct watch *watch, int socket);
void watch_remove(struct watch *watch, struct watched *watched);

/* Sets the deadline to `ms` from now, which may be NO_DEADLINE, and returns what was left. */
double watched_allow(struct watched *watched, double ms);
void watched_extend(struct watched *watched, double ms);
bool watched_was_cut(const struct watched *watched);
