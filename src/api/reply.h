/* JSON replies. */
#pragma once

#include <jansson.h>

#include "http/http.h"

/* Takes over the reference to `body`. Always true, so that a handler can end with it. */
bool reply_json(struct http_reply *reply, unsigned status, json_t *body);

/* Writes an error as a problem document (RFC 9457). */
void reply_problem(struct http_reply *reply, const struct error *err);
