/* facetd settings */
#include <stdlib.h>

#include "base/log.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/settings.h"

void describe_settings_print_help(FILE *out)
{
    fputs("Usage: facetd settings\n\n"
          "Prints the type, range, default and meaning of each setting of serve, as JSON.\n",
          out);
}

int describe_settings_run(char *const *arguments)
{
    if (*arguments) {
        log_line("settings takes no arguments; see --help");
        return EXIT_USAGE;
    }
    options_print_json(settings_describe());
    return EXIT_SUCCESS;
}
