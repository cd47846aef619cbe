/* Describes a file that no reader accepts, for the error message. */
#pragma once

#include "import/reader.h"

/* What the first bytes show it to be, as in "the file <is a PNG image>"; NULL when unknown. */
const char *sniff_signature(struct bytes bytes);

/* The same, never NULL. */
const char *sniff_describe(struct bytes bytes);

/* The same, but only for a model in a format that is not read; otherwise NULL. */
const char *sniff_unread_model(struct bytes bytes);
