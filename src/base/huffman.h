/* Canonical Huffman codes, as in RFC 1951, section 3.2.2. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { HUFFMAN_MAX_BITS = 16 };

/* Gives each symbol its code, with the first bit lowest. A length of 0 marks an unused symbol.
 * False when there are more codes than their lengths allow. */
bool huffman_assign_codes(const uint8_t *lengths, size_t count, uint16_t *codes);
