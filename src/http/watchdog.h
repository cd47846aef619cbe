/* Cuts off connections that overrun a deadline or fall silent. libmicrohttpd's own timeout does for
 * neither: a byte now and then resets it, and in 1.0 it counts the time that a stream takes to
 * render. Private to src/http. */
#pragma once

#include "base/error.h"

enum watch_cut { CUT_NONE, CUT_LATE, CUT_SILENT };

struct watch;
struct watched; /* One connection. Its functions are for that connection's thread. */

struct watch *watch_create(struct error *err);

/* No connection may be left. Accepts NULL. */
void watch_destroy(struct watch *watch);

/* The socket must stay open until watch_remove. It starts paused. */
struct watched *watch_add(struct watch *watch, int socket, double idle_ms);
void watch_remove(struct watch *watch, struct watched *watched);

/* Sets the deadline to `ms` from now, which may be NO_DEADLINE. */
void watched_allow(struct watched *watched, double ms);
void watched_extend(struct watched *watched, double ms);

/* Stops both clocks until watched_allow, and returns what was left of the deadline. */
double watched_pause(struct watched *watched);

enum watch_cut watched_cut(const struct watched *watched);
