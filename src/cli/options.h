/* A command's arguments, sorted into its own flags, operands and settings. */
#pragma once

#include "cli/settings.h"

struct options_desc {
    struct param_table flags;  /* A boolean takes no value, and -o stands for --output. */
    void *owner;               /* Where the flags are stored. */
    struct settings *settings; /* Takes the other flags; NULL for a command without settings. */
};

/* Appends the operands to `operands`, each a borrowed char *. Every argument after "--" is an
 * operand. */
bool options_read(const struct options_desc *desc, char *const *arguments, struct buffer *operands,
                  struct error *err);

/* Prints a value as --json does, and takes over the reference. */
void options_print_json(json_t *value);

/* Any bytes, such as a path, as a printable JSON string. New reference. */
json_t *options_json_text(const char *text);

/* Prints help on a request's field: its name, default, values and description. */
void options_print_field(FILE *out, const char *prefix, const struct param *field);
