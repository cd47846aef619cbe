#include "store/fetch.h"

#include <curl/curl.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

#include "base/clock.h"
#include "base/deadline.h"
#include "base/digest.h"
#include "base/macros.h"
#include "base/memory.h"
#include "base/text.h"
#include "store/remote.h"

#define MAX_HELD_BYTES (4096 * MIB) /* In $TMPDIR, for all downloads. One alone always fits. */

enum { MAX_PARALLEL = 8, MAX_IDLE_CLIENTS = 16, ERROR_BODY_SIZE = 512 };

/* libcurl needs about thirty other libraries. Linking with it would slow the start of every
 * command, importer and worker, so it is loaded only by a daemon that has --mesh-url. */
/* clang-format off */
#define CURL_FUNCTIONS(X)                                                                   \
    X(global_init) X(global_cleanup) X(slist_append) X(slist_free_all) X(easy_init)         \
    X(easy_cleanup) X(easy_setopt) X(easy_getinfo) X(easy_header) X(easy_strerror)          \
    X(multi_init) X(multi_cleanup) X(multi_add_handle) X(multi_remove_handle) X(multi_poll) \
    X(multi_perform) X(multi_info_read)
/* clang-format on */

static struct {
#define X(name) __typeof__(curl_##name) *(name);
    CURL_FUNCTIONS(X)
#undef X
} curl;

struct fetcher {
    struct remote remote;
    atomic_bool stopping;
    atomic_uint_least64_t held_bytes;
    pthread_mutex_t lock;
    CURLM *idle_clients[MAX_IDLE_CLIENTS]; /* Each keeps its connections open for the next use. */
    size_t idle_count;
};

/* One request. A zeroed one is not running. */
struct transfer {
    struct fetcher *fetcher;
    struct download *download;
    struct object *object;
    struct error *err;
    CURL *handle;
    struct curl_slist *headers;
    char error_body[ERROR_BODY_SIZE]; /* The start of a reply that is not the object. */
};

static bool load_library(struct error *err)
{
    void *library = dlopen("libcurl.so.4", RTLD_NOW | RTLD_NODELETE);
    bool ok = library;
#define X(name) ok = ok && (curl.name = dlsym(library, "curl_" #name));
    CURL_FUNCTIONS(X)
#undef X
    if (!ok)
        return fail(err, ERR_INTERNAL, "--mesh-url needs libcurl: %s", dlerror());
    return curl.global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK ||
           fail(err, ERR_INTERNAL, "libcurl cannot start");
}

struct fetcher *fetcher_create(const char *url, struct error *err)
{
    struct fetcher *fetcher = NEW(struct fetcher);
    pthread_mutex_init(&fetcher->lock, NULL);
    if (remote_init(&fetcher->remote, url, err) && load_library(err))
        return fetcher;
    remote_finish(&fetcher->remote);
    free(fetcher);
    return NULL;
}

void fetcher_destroy(struct fetcher *fetcher)
{
    while (fetcher->idle_count > 0)
        curl.multi_cleanup(fetcher->idle_clients[--fetcher->idle_count]);
    curl.global_cleanup();
    remote_finish(&fetcher->remote);
    free(fetcher);
}

void fetcher_stop(struct fetcher *fetcher)
{
    fetcher->stopping = true;
}

static CURLM *take_client(struct fetcher *fetcher)
{
    pthread_mutex_lock(&fetcher->lock);
    CURLM *client = fetcher->idle_count ? fetcher->idle_clients[--fetcher->idle_count] : NULL;
    pthread_mutex_unlock(&fetcher->lock);
    return client ? client : curl.multi_init();
}

static void return_client(struct fetcher *fetcher, CURLM *client)
{
    pthread_mutex_lock(&fetcher->lock);
    bool kept = fetcher->idle_count < MAX_IDLE_CLIENTS;
    if (kept)
        fetcher->idle_clients[fetcher->idle_count++] = client;
    pthread_mutex_unlock(&fetcher->lock);
    if (!kept)
        curl.multi_cleanup(client);
}

static long status_of(const struct transfer *transfer)
{
    long status = 0;
    curl.easy_getinfo(transfer->handle, CURLINFO_RESPONSE_CODE, &status);
    return status;
}

static bool keep_bytes(struct transfer *transfer, const char *data, size_t size)
{
    struct download *download = transfer->download;
    struct object *object = transfer->object;
    curl_off_t announced = -1;
    curl.easy_getinfo(transfer->handle, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &announced);
    if (announced > (curl_off_t)download->max_bytes ||
        size > download->max_bytes - download->bytes) {
        object->state = OBJECT_TOO_LARGE;
        return false;
    }
    download->bytes += size;
    uint64_t held = atomic_fetch_add(&transfer->fetcher->held_bytes, size) + size;
    if (held > MAX(MAX_HELD_BYTES, download->max_bytes))
        return fail(transfer->err, ERR_QUEUE_FULL,
                    "too many large models are being fetched at once; try again shortly");
    return (object->bytes.fd || blob_begin(&object->bytes, BLOB_ON_DISK, transfer->err)) &&
           blob_write(&object->bytes, data, size, transfer->err);
}

/* libcurl's write callback. Returning 0 ends the transfer. */
static size_t receive(char *data, size_t item_size, size_t count, void *context)
{
    struct transfer *transfer = context;
    size_t size = item_size * count, used = strlen(transfer->error_body);
    if (status_of(transfer) == 200)
        return keep_bytes(transfer, data, size) ? size : 0;
    size_t kept = MIN(size, ERROR_BODY_SIZE - 1 - used);
    memcpy(transfer->error_body + used, data, kept);
    return kept == size ? size : 0;
}

static void add_header(struct transfer *transfer, const char *name, const char *value)
{
    struct buffer line = {0};
    buffer_printf(&line, "%s: %s", name, value);
    transfer->headers = curl.slist_append(transfer->headers, (const char *)line.data);
    buffer_finish(&line);
}

/* libcurl 7.88 signs the headers that it is given, but adds neither of those that S3 needs. */
static void sign(struct transfer *transfer, const struct remote *remote)
{
    char empty_hash[DIGEST_SIZE];
    struct buffer scope = {0};
    digest_hex("", 0, empty_hash);
    add_header(transfer, "x-amz-content-sha256", empty_hash);
    if (remote->session_token)
        add_header(transfer, "x-amz-security-token", remote->session_token);
    buffer_printf(&scope, "aws:amz:%s:s3", remote->region);
    curl.easy_setopt(transfer->handle, CURLOPT_AWS_SIGV4, scope.data);
    curl.easy_setopt(transfer->handle, CURLOPT_USERNAME, remote->key_id);
    curl.easy_setopt(transfer->handle, CURLOPT_PASSWORD, remote->secret);
    buffer_finish(&scope);
}

static bool start_transfer(CURLM *client, struct transfer *transfer)
{
    const struct remote *remote = &transfer->fetcher->remote;
    CURL *handle = transfer->handle = curl.easy_init();
    if (!handle)
        return fail(transfer->err, ERR_INTERNAL, "libcurl cannot start a request");
    struct buffer url = {0};
    remote_append_url(remote, transfer->object->path, &url);
    curl.easy_setopt(handle, CURLOPT_URL, url.data);
    buffer_finish(&url);
    curl.easy_setopt(handle, CURLOPT_PROTOCOLS_STR, "http,https");
    curl.easy_setopt(handle, CURLOPT_USERAGENT, "facetd/" FACETD_VERSION);
    curl.easy_setopt(handle, CURLOPT_ACCEPT_ENCODING, "");
    curl.easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
    curl.easy_setopt(handle, CURLOPT_QUICK_EXIT, 1L); /* A slow DNS lookup is not waited for. */
    curl.easy_setopt(handle, CURLOPT_FILETIME, 1L);
    curl.easy_setopt(handle, CURLOPT_WRITEFUNCTION, receive);
    curl.easy_setopt(handle, CURLOPT_WRITEDATA, transfer);
    curl.easy_setopt(handle, CURLOPT_PRIVATE, transfer);
    if (remote->ca_bundle)
        curl.easy_setopt(handle, CURLOPT_CAINFO, remote->ca_bundle);
    if (remote->key_id)
        sign(transfer, remote);
    if (transfer->object->etag[0])
        add_header(transfer, "If-None-Match", transfer->object->etag);
    curl.easy_setopt(handle, CURLOPT_HTTPHEADER, transfer->headers);
    return curl.multi_add_handle(client, handle) == CURLM_OK ||
           fail(transfer->err, ERR_INTERNAL, "libcurl cannot start a request");
}

static void finish_transfer(CURLM *client, struct transfer *transfer)
{
    if (!transfer->handle)
        return;
    curl.multi_remove_handle(client, transfer->handle);
    curl.easy_cleanup(transfer->handle);
    curl.slist_free_all(transfer->headers);
    *transfer = (struct transfer){0};
}

static void keep_validators(const struct transfer *transfer)
{
    struct object *object = transfer->object;
    struct curl_header *etag;
    curl_off_t modified = -1;
    bool has_etag =
        curl.easy_header(transfer->handle, "ETag", 0, CURLH_HEADER, -1, &etag) == CURLHE_OK &&
        strlen(etag->value) < ETAG_SIZE;
    text_copy(object->etag, ETAG_SIZE, has_etag ? etag->value : "");
    text_make_printable(object->etag);
    curl.easy_getinfo(transfer->handle, CURLINFO_FILETIME_T, &modified);
    object->modified = modified < 0 ? time(NULL) : (time_t)modified;
}

/* S3's error replies repeat the key's id and the session token, so only a known code is passed on.
 * Returns "" when there is none. */
static const char *s3_code_of(const struct transfer *transfer)
{
    static const char *const codes[] = {"AccessDenied",
                                        "AuthorizationHeaderMalformed",
                                        "ExpiredToken",
                                        "InvalidAccessKeyId",
                                        "InvalidObjectState",
                                        "InvalidToken",
                                        "NoSuchBucket",
                                        "PermanentRedirect",
                                        "RequestTimeTooSkewed",
                                        "SignatureDoesNotMatch",
                                        "SlowDown"};
    const char *element = strstr(transfer->error_body, "<Code>");
    for (size_t i = 0; element && i < LENGTH(codes); i++)
        if (text_starts_with(element + strlen("<Code>"), codes[i]))
            return codes[i];
    return "";
}

static bool refuse_status(const struct transfer *transfer, long status)
{
    const char *code = s3_code_of(transfer), *advice = "try again";
    if (status / 100 == 3)
        advice = "redirects are not followed, so correct --mesh-url or AWS_REGION";
    else if (status == 401 || status == 403)
        advice =
            "check the credentials; without s3:ListBucket, S3 says this of a missing object too";
    else if (status / 100 == 4 && status != 429)
        advice = "check --mesh-url and the AWS_ variables";
    return fail(transfer->err, ERR_SOURCE_FAILED, "the source answered %ld%s%s for \"%s\"; %s",
                status, *code ? " " : "", code, transfer->object->path, advice);
}

/* Gives the object its state, from the reply that has ended. */
static bool settle(const struct transfer *transfer, CURLcode result)
{
    struct object *object = transfer->object;
    long status = status_of(transfer);
    bool is_side_file = object != BUFFER_ITEMS(&transfer->download->objects, struct object);
    if (transfer->err->code != ERR_NONE || object->state == OBJECT_TOO_LARGE)
        return transfer->err->code == ERR_NONE;
    if (result != CURLE_OK && status <= 200)
        return fail(transfer->err,
                    result == CURLE_OPERATION_TIMEDOUT ? ERR_SOURCE_TIMEOUT : ERR_SOURCE_FAILED,
                    "cannot fetch \"%s\" from --mesh-url: %s", object->path,
                    curl.easy_strerror(result));
    if (status == 200) {
        keep_validators(transfer);
        object->state = OBJECT_FETCHED;
    } else if (status == 304 && object->etag[0]) {
        object->state = OBJECT_UNCHANGED;
    } else if (status == 404 ? strcmp(s3_code_of(transfer), "NoSuchBucket") != 0
                             : status == 410 || (status == 403 && is_side_file)) {
        /* S3 answers 403 for a missing object when the key may not list the bucket. */
        object->state = OBJECT_MISSING;
        object->etag[0] = '\0';
    }
    return object->state != OBJECT_WANTED || refuse_status(transfer, status);
}

/* Waits briefly for the running transfers, and finishes those that have ended. */
static bool advance(CURLM *client, double deadline_ms, struct error *err)
{
    int count;
    bool ok = curl.multi_perform(client, &count) == CURLM_OK, any_ended = false;
    for (const CURLMsg *message; ok && (message = curl.multi_info_read(client, &count));) {
        struct transfer *transfer;
        curl.easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &transfer);
        ok = settle(transfer, message->data.result);
        finish_transfer(client, transfer);
        any_ended = true;
    }
    int wait_ms = (int)ceil(CLAMP(deadline_ms - clock_now_ms(), 0, DEADLINE_POLL_MS));
    return (ok && (any_ended || curl.multi_poll(client, NULL, 0, wait_ms, NULL) == CURLM_OK)) ||
           fail(err, ERR_INTERNAL, "libcurl failed while fetching from --mesh-url");
}

/* Returns the first wanted object from the index `*next` on, and moves past it. */
static struct object *next_wanted(const struct download *download, size_t *next)
{
    struct object *objects = BUFFER_ITEMS(&download->objects, struct object);
    while (*next < BUFFER_COUNT(&download->objects, struct object))
        if (objects[(*next)++].state == OBJECT_WANTED)
            return &objects[*next - 1];
    return NULL;
}

static bool run_transfers(CURLM *client, const struct transfer *blank, double deadline_ms,
                          struct transfer transfers[MAX_PARALLEL])
{
    for (size_t next = 0;;) {
        const struct object *pending = NULL;
        for (struct transfer *slot = transfers; slot < transfers + MAX_PARALLEL; slot++) {
            if (!slot->handle) {
                *slot = *blank;
                slot->object = next_wanted(blank->download, &next);
                if (slot->object && !start_transfer(client, slot))
                    return false;
            }
            pending = slot->object ? slot->object : pending;
        }
        if (!pending)
            return true;
        if (blank->fetcher->stopping)
            return fail(blank->err, ERR_SHUTTING_DOWN, "the service is shutting down; try again");
        if (clock_now_ms() >= deadline_ms)
            return fail(blank->err, ERR_SOURCE_TIMEOUT,
                        "the source did not send \"%s\" within --timeout; try again",
                        pending->path);
        if (!advance(client, deadline_ms, blank->err))
            return false;
    }
}

bool fetcher_run(struct fetcher *fetcher, struct download *download, struct error *err)
{
    double deadline_ms = clock_now_ms() + download->time_left_ms;
    struct transfer blank = {.fetcher = fetcher, .download = download, .err = err};
    struct transfer transfers[MAX_PARALLEL] = {0};
    CURLM *client = take_client(fetcher);
    if (!client)
        return fail(err, ERR_INTERNAL, "libcurl cannot start a request");
    bool ok = run_transfers(client, &blank, deadline_ms, transfers);
    for (size_t i = 0; i < MAX_PARALLEL; i++)
        finish_transfer(client, &transfers[i]);
    return_client(fetcher, client);
    download->time_left_ms = deadline_ms - clock_now_ms();
    return ok;
}

void fetcher_finish_download(struct fetcher *fetcher, struct download *download)
{
    for (size_t i = 0; i < BUFFER_COUNT(&download->objects, struct object); i++)
        blob_finish(&BUFFER_ITEMS(&download->objects, struct object)[i].bytes);
    buffer_finish(&download->objects);
    fetcher->held_bytes -= download->bytes;
    *download = (struct download){0};
}
