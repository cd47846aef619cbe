/* The program's commands. Each takes the NULL-terminated arguments after its name, and returns the
 * exit status. */
#pragma once

#include <stdio.h>

enum { EXIT_USAGE = 2 };

/* The exit status of the commands that compare. */
enum { EXIT_ALIKE, EXIT_NOT_ALIKE, EXIT_ERROR };

int serve_run(char *const *arguments);
void serve_print_help(FILE *out);

int sign_run(char *const *arguments);
void sign_print_help(FILE *out);

int compare_run(char *const *arguments);
void compare_print_help(FILE *out);

int diff_run(char *const *arguments);
void diff_print_help(FILE *out);

int health_run(char *const *arguments);
void health_print_help(FILE *out);

int render_run(char *const *arguments);
void render_print_help(FILE *out);

int info_run(char *const *arguments);
void info_print_help(FILE *out);

int effects_run(char *const *arguments);
void effects_print_help(FILE *out);

int describe_settings_run(char *const *arguments);
void describe_settings_print_help(FILE *out);
