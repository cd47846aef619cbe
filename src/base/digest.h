/* SHA-256, as lower-case hex. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { DIGEST_SIZE = 65 }; /* With its terminator. */

void digest_hex(const void *data, size_t size, char hex[DIGEST_SIZE]);

/* HMAC-SHA256. */
void digest_keyed_hex(const void *key, size_t key_size, const void *data, size_t size,
                      char hex[DIGEST_SIZE]);

/* Compares two secrets in constant time. */
bool digest_same_secret(const char *a, const char *b);
