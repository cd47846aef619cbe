/* Errors are values. The first one recorded wins, and the edge of the program reports it once.
 * A struct error holds no pointers, so it travels between processes as it is. */
#pragma once

#include <stdbool.h>

/* Name, wire code, HTTP status. */
#define ERROR_LIST(X)                                \
    X(BAD_REQUEST, "bad_request", 400)               \
    X(BAD_JSON, "bad_json", 400)                     \
    X(BAD_MULTIPART, "bad_multipart", 400)           \
    X(UNAUTHORIZED, "unauthorized", 401)             \
    X(FOREIGN_ORIGIN, "foreign_origin", 403)         \
    X(BAD_SIGNATURE, "bad_signature", 403)           \
    X(EXPIRED_SIGNATURE, "expired_signature", 403)   \
    X(ROUTE_NOT_FOUND, "route_not_found", 404)       \
    X(MESH_NOT_FOUND, "mesh_not_found", 404)         \
    X(METHOD_NOT_ALLOWED, "method_not_allowed", 405) \
    X(TOO_SLOW, "too_slow", 408)                     \
    X(PRECONDITION, "precondition_failed", 412)      \
    X(BODY_TOO_LARGE, "body_too_large", 413)         \
    X(UNKNOWN_FIELD, "unknown_field", 422)           \
    X(MISSING_FIELD, "missing_field", 422)           \
    X(BAD_VALUE, "bad_value", 422)                   \
    X(OUT_OF_RANGE, "out_of_range", 422)             \
    X(CONFLICT, "conflicting_fields", 422)           \
    X(MODEL_UNREADABLE, "model_unreadable", 422)     \
    X(MODEL_EMPTY, "model_empty", 422)               \
    X(MODEL_WARNING, "model_warning", 422)           \
    X(EFFECT_BROKEN, "effect_broken", 422)           \
    X(LIMIT, "limit_exceeded", 422)                  \
    X(QUEUE_FULL, "queue_full", 429)                 \
    X(UPLOADS_FULL, "uploads_full", 429)             \
    X(MEMORY_FULL, "memory_full", 429)               \
    X(CLIENT_LEFT, "client_left", 499)               \
    X(INTERNAL, "internal", 500)                     \
    X(MESH_DAMAGED, "mesh_damaged", 500)             \
    X(SOURCE_FAILED, "source_failed", 502)           \
    X(DEADLINE, "deadline_passed", 503)              \
    X(WORKER_LOST, "worker_lost", 503)               \
    X(SHUTTING_DOWN, "shutting_down", 503)           \
    X(TEMP_FULL, "temp_full", 503)                   \
    X(SOURCE_TIMEOUT, "source_timeout", 504)         \
    X(STORE_FULL, "store_full", 507)

enum error_code {
    ERR_NONE,
#define X(name, wire, status) ERR_##name,
    ERROR_LIST(X)
#undef X
        ERR_COUNT
};

struct error {
    enum error_code code;
    char detail[2048]; /* What to change. Valid UTF-8 without control characters. */
    char pointer[256]; /* A JSON pointer to the field at fault, or empty. */
};

/* Records an error unless `err` has one. Always false, so that callers `return fail(...)`. */
#define fail(err, code, ...) (error_record(err, code, __VA_ARGS__), false)

/* Records the failure of a system call, with errno's text: "cannot <action>: <reason>". */
#define fail_errno(err, action) (error_record_errno(err, action), false)

/* Records a copy of `cause`, which may come from a process that is not trusted. */
#define fail_with(err, cause) (error_record_copy(err, cause), false)

__attribute__((format(printf, 3, 4))) void error_record(struct error *err, enum error_code code,
                                                        const char *format, ...);
void error_record_errno(struct error *err, const char *action);
void error_record_copy(struct error *err, const struct error *cause);

const char *error_wire_code(enum error_code code);
unsigned error_status(enum error_code code);
