/* libFuzzer targets for what the daemon itself parses; FUZZ_TARGET picks one. Whatever the input,
 * the result must be sound, or a refusal with a 4xx status.
 *
 * A target is a row here, a file of the same name in seeds/, and a word in ./dev's fuzz_program. */
#include <arpa/inet.h>
#include <assert.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "asset/demo.h"
#include "base/macros.h"
#include "base/memory.h"
#include "base/text.h"
#include "http/http.h"
#include "http/multipart.h"
#include "image/radiance.h"
#include "scene/framing.h"
#include "scene/request.h"
#include "scene/view.h"

enum { MAX_BODY_BYTES = 1000 };

static struct catalog catalog;
static struct blob blob;
static struct asset cube;
static struct http_server *server;

static void check_refusal(const struct error *err)
{
    assert(error_status(err->code) / 100 == 4 && err->detail[0]);
}

static void split(const char *content_type, const uint8_t *body, size_t size)
{
    struct buffer parts = {0};
    struct error err = {0};
    if (multipart_is_announced(content_type) &&
        !multipart_split(content_type, body, size, &parts, &err))
        check_refusal(&err);
    size_t end = 0;
    for (size_t i = 0; !err.code && i < BUFFER_COUNT(&parts, struct multipart_part); i++) {
        const struct multipart_part *part = &BUFFER_ITEMS(&parts, struct multipart_part)[i];
        assert(part->offset >= end && part->offset <= size && part->size <= size - part->offset);
        assert(memchr(part->name, '\0', sizeof part->name));
        assert(memchr(part->filename, '\0', sizeof part->filename));
        end = part->offset + part->size;
    }
    buffer_finish(&parts);
}

/* The first line is the Content-Type, and the rest the body. */
static void fuzz_multipart(const uint8_t *data, size_t size)
{
    const uint8_t *end = memchr(data, '\n', size);
    if (!end)
        return;
    char *content_type = strndup((const char *)data, (size_t)(end - data));
    split(content_type, end + 1, size - (size_t)(end + 1 - data));
    free(content_type);
}

static bool add_line(struct fields *fields, const char *line, size_t size, struct error *err)
{
    const char *equals = memchr(line, '=', size);
    if (!equals || line[0] == '{')
        return fields_add_json(fields, line, size, err);
    char *name = strndup(line, (size_t)(equals - line));
    bool ok = fields_add_text(fields, name, equals + 1, size - (size_t)(equals + 1 - line), err);
    free(name);
    return ok;
}

static void frame(const struct timeline *timeline)
{
    static const float corners[][3] = {{-2, -1, 0}, {1, 2, 1}};
    struct scene scene;
    struct buffer bounds = {0}, text = {0};
    buffer_append(&bounds, corners, sizeof corners);
    bool has_bounds = framing_wants_bounds(timeline, &cube.info->whole, &scene);
    struct framing framing =
        framing_fit(timeline, &(struct extent){cube.info->whole, cube.hull_count, cube.hull}, 1,
                    has_bounds ? &bounds : NULL);
    int64_t first = timeline->scene.sequence.start, count = timeline->scene.sequence.count;
    assert(count >= 1);
    for (int64_t index = first; index < first + count; index += howmany(count, 4)) {
        framing_scene(&framing, timeline, index, &cube, &scene);
        assert(isfinite(vec_length(vec_sub(scene.camera.eye, scene.camera.target))));
        view_describe(&scene.camera, &text);
    }
    buffer_finish(&bounds);
    buffer_finish(&text);
}

/* Each line is JSON, or a dotted field. */
static void fuzz_request(const uint8_t *data, size_t size)
{
    static const struct request_limits limits = {.max_frames = 100, .max_megapixels = 100};
    struct fields fields = {0};
    struct timeline timeline = {0};
    struct error err = {0};
    bool ok = true;
    for (size_t start = 0, end; ok && start < size; start = end + 1) {
        const uint8_t *mark = memchr(data + start, '\n', size - start);
        end = mark ? (size_t)(mark - data) : size;
        ok = add_line(&fields, (const char *)data + start, end - start, &err);
    }
    if (ok && request_parse(&fields, &catalog, &limits, &timeline, &err) &&
        request_bind(&timeline, &cube, &limits, &err))
        frame(&timeline);
    else
        check_refusal(&err);
    timeline_finish(&timeline);
    fields_finish(&fields);
}

static bool admit(void *context, const struct http_request *request, struct http_body_limit *limit,
                  struct error *err)
{
    (void)context;
    *limit = (struct http_body_limit){.bytes = MAX_BODY_BYTES, .setting = "--max-json-kb"};
    return text_starts_with(request->path, "/v1") || fail(err, ERR_BAD_REQUEST, "no such route");
}

static bool handle(void *context, const struct http_request *request, struct http_reply *reply,
                   struct error *err)
{
    (void)context;
    (void)err;
    assert(request->body.size <= MAX_BODY_BYTES);
    split(http_request_header(request, "Content-Type"), request->body.data, request->body.size);
    reply->status = 200;
    for (size_t i = 0; i < request->query_count; i++)
        http_reply_header(reply, "Field", "%s=%s", request->query[i].name, request->query[i].value);
    buffer_append(&reply->text, request->body.data, request->body.size);
    return true;
}

static void refuse(void *context, const struct http_request *request, const struct error *err,
                   struct http_reply *reply)
{
    (void)context;
    (void)request;
    check_refusal(err);
    reply->status = (unsigned)error_status(err->code);
}

static void start_server(void)
{
    struct error err = {0};
    struct http_desc desc = {.listen = "127.0.0.1:0",
                             .limits = {.max_connections = 64,
                                        .idle_timeout_s = 1,
                                        .header_timeout_s = 1,
                                        .slow_grace_s = 1,
                                        .min_rate_kb = 8,
                                        .max_inflight_mb = 1},
                             .admit = admit,
                             .handle = handle,
                             .refuse = refuse};
    server = http_server_create(&desc, &err);
    if (!server || !http_server_start(server, &err))
        abort();
}

/* The input is all that a client sends on one connection, to a listener in this process. */
static void fuzz_http(const uint8_t *data, size_t size)
{
    if (!server)
        start_server();
    long port = strtol(strrchr(http_server_address(server), ':') + 1, NULL, 10);
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons((uint16_t)port),
                                  .sin_addr = {htonl(INADDR_LOOPBACK)}};
    int client = socket(AF_INET, SOCK_STREAM, 0);
    if (connect(client, (struct sockaddr *)&address, sizeof address) != 0)
        abort();
    send(client, data, size, MSG_NOSIGNAL);
    shutdown(client, SHUT_WR);
    for (char reply[4096]; TEMP_FAILURE_RETRY(recv(client, reply, sizeof reply, 0)) > 0;)
        continue;
    close(client);
}

static void fuzz_radiance(const uint8_t *data, size_t size)
{
    FILE *file = fmemopen((void *)data, size, "r");
    if (!file)
        return;
    struct radiance_reader reader;
    struct error err = {0};
    bool ok = radiance_init(&reader, file, &err);
    while (ok && reader.lines_read < reader.across.length) {
        const quad *pixels = radiance_read_line(&reader, &err);
        ok = pixels;
        for (int i = 0; ok && i < reader.along.length; i++)
            assert(isfinite(quad_dot(pixels[i], pixels[i])));
    }
    if (!ok)
        check_refusal(&err);
    radiance_finish(&reader);
    fclose(file);
}

static const struct target {
    const char *name;
    void (*run)(const uint8_t *data, size_t size);
} targets[] = {{"http", fuzz_http},
               {"multipart", fuzz_multipart},
               {"radiance", fuzz_radiance},
               {"request", fuzz_request}};

static const struct target *target;

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    (void)argc;
    (void)argv;
    struct error err = {0};
    if (!catalog_init(&catalog, &err) || !demo_build(DEMO_CUBE, &blob, &err))
        abort();
    asset_view(&cube, &blob);
    const char *name = getenv("FUZZ_TARGET");
    for (size_t i = 0; name && i < LENGTH(targets); i++)
        if (strcmp(targets[i].name, name) == 0)
            target = &targets[i];
    if (target)
        return 0;
    fputs("set FUZZ_TARGET to the name of a target\n", stderr);
    exit(EXIT_FAILURE);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    target->run(data, size);
    return 0;
}
