#include "base/digest.h"

#include <openssl/crypto.h>
#include <openssl/hmac.h>
#include <openssl/sha.h>
#include <string.h>

#include "base/memory.h"

static void to_hex(const unsigned char bytes[SHA256_DIGEST_LENGTH], char hex[DIGEST_SIZE])
{
    for (int i = 0; i < DIGEST_SIZE - 1; i++)
        hex[i] = "0123456789abcdef"[i % 2 ? bytes[i / 2] & 15 : bytes[i / 2] >> 4];
    hex[DIGEST_SIZE - 1] = '\0';
}

void digest_hex(const void *data, size_t size, char hex[DIGEST_SIZE])
{
    unsigned char bytes[SHA256_DIGEST_LENGTH];
    SHA256(data, size, bytes);
    to_hex(bytes, hex);
}

void digest_keyed_hex(const void *key, size_t key_size, const void *data, size_t size,
                      char hex[DIGEST_SIZE])
{
    unsigned char bytes[SHA256_DIGEST_LENGTH];
    if (!HMAC(EVP_sha256(), key, (int)key_size, data, size, bytes, NULL))
        exit(EXIT_OUT_OF_MEMORY);
    to_hex(bytes, hex);
}

bool digest_same_secret(const char *a, const char *b)
{
    unsigned char digests[2][SHA256_DIGEST_LENGTH];
    SHA256((const unsigned char *)a, strlen(a), digests[0]);
    SHA256((const unsigned char *)b, strlen(b), digests[1]);
    return CRYPTO_memcmp(digests[0], digests[1], sizeof digests[0]) == 0;
}
