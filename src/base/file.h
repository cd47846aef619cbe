/* Helpers for file descriptors. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Writes all of it, across short writes and signals. Leaves errno set when it fails. */
bool file_write(int fd, const void *data, size_t size);
