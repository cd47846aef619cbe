#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/log.h"
#include "base/macros.h"
#include "base/text.h"
#include "cli/commands.h"
#include "import/sandbox/importer.h"
#include "service/encoder_main.h"
#include "service/worker_main.h"

static const struct command {
    const char *name, *summary;
    int (*run)(char *const *arguments);
    void (*print_help)(FILE *out);
} commands[] = {
    {"serve", "Run the daemon.", serve_run, serve_print_help},
    {"render", "Render models to files, with no daemon.", render_run, render_print_help},
    {"info", "Describe models.", info_run, info_print_help},
    {"effects", "List the effects and their parameters.", effects_run, effects_print_help},
    {"diff", "Say what differs between two models.", diff_run, diff_print_help},
    {"compare", "Say whether two pictures are alike.", compare_run, compare_print_help},
    {"health", "Ask a daemon whether it is ready.", health_run, health_print_help},
    {"sign", "Sign a render's URL, for use without the token.", sign_run, sign_print_help},
    {"settings", "Describe the daemon's settings as JSON.", describe_settings_run,
     describe_settings_print_help},
};

static int print_usage(FILE *out, int status)
{
    fputs("facetd turns 3D models into pictures, with no display and no GPU.\n\n"
          "Usage: facetd COMMAND [--help]\n\n",
          out);
    for (size_t i = 0; i < LENGTH(commands); i++)
        fprintf(out, "  %-10s %s\n", commands[i].name, commands[i].summary);
    return status;
}

static bool asks_for_help(const char *argument)
{
    return strcmp(argument, "--help") == 0 || strcmp(argument, "-h") == 0;
}

static int run(const struct command *command, char *const *arguments)
{
    for (char *const *argument = arguments; *argument; argument++) {
        if (asks_for_help(*argument)) {
            command->print_help(stdout);
            return EXIT_SUCCESS;
        }
    }
    return command->run(arguments);
}

/* Opens /dev/null in place of each closed standard stream. Otherwise a file or channel would take
 * the stream's number and receive what is printed. It is read-only, so writing still fails. */
static void fill_closed_streams(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            open("/dev/null", O_RDONLY);
}

int main(int argc, char **argv)
{
    fill_closed_streams();
    if (argc < 2)
        return print_usage(stderr, EXIT_USAGE);
    if (strcmp(argv[1], WORKER_COMMAND) == 0)
        return worker_main();
    if (strcmp(argv[1], IMPORTER_COMMAND) == 0)
        return importer_main();
    if (strcmp(argv[1], ENCODER_COMMAND) == 0)
        encoder_main();
    if (asks_for_help(argv[1]))
        return print_usage(stdout, EXIT_SUCCESS);
    if (strcmp(argv[1], "--version") == 0)
        return puts("facetd " FACETD_VERSION) < 0;

    struct nearest nearest = {.word = argv[1]};
    for (size_t i = 0; i < LENGTH(commands); i++) {
        if (strcmp(argv[1], commands[i].name) == 0)
            return run(&commands[i], argv + 2);
        nearest_offer(&nearest, commands[i].name);
    }
    log_line("unknown command \"%s\"%s", argv[1], nearest_suggest(&nearest, "").text);
    return EXIT_USAGE;
}
