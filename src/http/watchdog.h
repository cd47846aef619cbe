/* Closes connections that pass a deadline or stay idle. libmicrohttpd's own timeout cannot do
 * this: an occasional byte resets it, and in version 1.0 it counts the time that a stream takes to
 * render. Private to src/http. */
#pragma once

#include "base/error.h"

enum watchdog_expiry { EXPIRY_NONE, EXPIRY_DEADLINE, EXPIRY_IDLE };

struct watchdog;
struct watchdog_timer; /* Belongs to one connection, and is used from its thread. */

struct watchdog *watchdog_create(struct error *err);

/* Every timer must have been removed. Accepts NULL. */
void watchdog_destroy(struct watchdog *watchdog);

/* The socket must stay open until watchdog_remove. It starts paused. */
struct watchdog_timer *watchdog_add(struct watchdog *watchdog, int socket, double idle_ms);
void watchdog_remove(struct watchdog *watchdog, struct watchdog_timer *timer);

/* Sets the deadline to `ms` from now, which may be NO_DEADLINE. */
void watchdog_timer_set(struct watchdog_timer *timer, double ms);
void watchdog_timer_extend(struct watchdog_timer *timer, double ms);

/* Stops both clocks until watchdog_timer_set, and returns what was left of the deadline. */
double watchdog_timer_pause(struct watchdog_timer *timer);

enum watchdog_expiry watchdog_timer_expiry(const struct watchdog_timer *timer);
