/* The place that --mesh-url names, and the credentials for it. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

/* A zeroed one is empty. It owns its strings. */
struct remote {
    struct buffer base; /* An http or https URL that ends in a slash, as text. */
    /* These are for S3, and NULL when unset. Requests are signed when there is a key. */
    char *region, *key_id, *secret, *session_token, *ca_bundle;
};

/* An s3:// URL takes the AWS_ variables, and nothing else is asked for credentials. Secrets are
 * wiped from the environment, and a process that holds any leaves no core dump. No error quotes a
 * URL or a variable. Needs remote_finish even after a failure. */
bool remote_init(struct remote *remote, const char *url, struct error *err);
void remote_finish(struct remote *remote);

/* Appends the URL of the object at `path` under the base, as text. No byte of the path can end it
 * or start an escape. */
void remote_append_url(const struct remote *remote, const char *path, struct buffer *url);
