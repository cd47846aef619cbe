#include "base/huffman.h"

static uint32_t reverse_16_bits(uint32_t bits)
{
    bits = (bits & 0x5555) << 1 | (bits >> 1 & 0x5555);
    bits = (bits & 0x3333) << 2 | (bits >> 2 & 0x3333);
    bits = (bits & 0x0f0f) << 4 | (bits >> 4 & 0x0f0f);
    return (bits & 0x00ff) << 8 | bits >> 8;
}

bool huffman_assign_codes(const uint8_t *lengths, size_t count, uint16_t *codes)
{
    uint32_t counts[HUFFMAN_MAX_BITS + 1] = {0}, next[HUFFMAN_MAX_BITS + 1] = {0};
    for (size_t i = 0; i < count; i++)
        counts[lengths[i]]++;
    for (size_t length = 2; length <= HUFFMAN_MAX_BITS; length++)
        next[length] = 2 * (next[length - 1] + counts[length - 1]);
    for (size_t i = 0; i < count; i++) {
        uint32_t code = lengths[i] ? next[lengths[i]]++ : 0;
        if (code >> lengths[i])
            return false;
        codes[i] = (uint16_t)(reverse_16_bits(code) >> (HUFFMAN_MAX_BITS - lengths[i]));
    }
    return true;
}
