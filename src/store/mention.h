/* Guesses which side files a model names, without parsing it: a mention is whatever text leads up
 * to the extension of a material library, a buffer or an image. A wrong guess costs only a file
 * read in vain, since the importer makes the real choice among the files that it is given. */
#pragma once

#include "store/folder.h"

/* Appends a folder_path for each, with forward slashes and JSON's escapes undone. Its start is not
 * known, so a path may have words before it. */
void mention_scan(const uint8_t *data, size_t size, struct buffer *mentions);

/* With percent escapes undone. */
struct folder_path mention_decode(const char *mention);

bool mention_is_side_file(const char *name);

/* How well a file's path fits a mention, whatever the letter case, the accents, and the format of
 * an image. 0 when even their names differ. */
size_t mention_score(const char *mention, const char *path);
