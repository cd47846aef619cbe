/* --mesh-url: the models in a bucket or on a web server, by their paths under a base URL. Any
 * thread may call these. */
#pragma once

#include "store/mesh_source.h"

struct mesh_url_desc {
    const char *url;
    double ttl_s;     /* --mesh-url-ttl */
    double timeout_s; /* For fetching all the files of one model. */
    struct mesh_source_desc source;
};

struct mesh_url;

struct mesh_url *mesh_url_create(const struct mesh_url_desc *desc, struct error *err);
void mesh_url_destroy(struct mesh_url *url);

/* Fails running fetches, and those to come, with ERR_SHUTTING_DOWN. */
void mesh_url_stop(struct mesh_url *url);

/* Whether the name may be fetched. Accepts any text, and NULL as a source that accepts nothing. */
bool mesh_url_accepts(const struct mesh_url *url, const char *name);

/* It must be given only names that are accepted. */
struct mesh_source *mesh_url_source(const struct mesh_url *url);
