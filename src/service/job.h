/* One render request, from its timeline to the bytes of its file. Only one thread at a time may
 * use a job. A sequence keeps a few frames ahead of its reader, spread over the workers. */
#pragma once

#include "service/identity.h"
#include "service/service.h"

struct job_desc {
    const struct timeline *timeline; /* From request_parse. The job makes its own copy. */
    const struct upload *upload;     /* The model, when it came with the request; else NULL. */
    struct model *first;             /* Replaces the mesh that the request names; or NULL. */
    bool frames_are_stills;          /* Each frame of a sequence is a file, from job_take_still. */
    struct model *second;            /* Replaces the mesh that the effect names; or NULL. */
    void (*progress)(const void *context, int done, int total); /* In a sequence; or NULL. */
    bool (*abandoned)(const void *context); /* Says whether the client has gone; or NULL. */
    const void *context;
};

/* What is known before any frame is drawn. */
struct job_info {
    struct identity identity;  /* Of the meshes that the job holds. */
    const char *mesh, *effect; /* Their names. */
    const char *media_type;
    bool is_sequence;
    int frames;                             /* How many the request asks for. */
    struct camera camera;                   /* At the first frame that is sent. */
    struct model *models[SCENE_MAX_MESHES]; /* The job holds the references. */
    size_t mesh_count;
    double import_ms;
};

struct job;

/* Takes a place in the queue, finds or imports the meshes, and frames them. Of `desc`, only the
 * context must outlive the call. */
struct job *job_create(struct service *service, const struct job_desc *desc, struct error *err);

/* Drops whatever has not been drawn. */
void job_destroy(struct job *job);

const struct job_info *job_info(const struct job *job);

/* The stage times of the frame that ended last. */
const struct task_times *job_times(const struct job *job);

/* With `frames_are_stills`: leaves out the first `count` frames. Call it before any is taken. */
void job_skip_frames(struct job *job, int count);

/* For a still: blocks, then hands over the whole file. */
bool job_take_still(struct job *job, struct blob *file, struct error *err);

/* For a sequence: blocks, then appends the next bytes of the file, or none at its end. */
bool job_read_sequence(struct job *job, struct buffer *out, struct error *err);
