/* The `kiln` command: picks a subcommand. */
#include "compiler/cache/background_job.h"
#include "compiler/commands/commands.h"
#include "compiler/serve.h"

#include <errno.h>
#include <fcntl.h>
#include <kiln/kiln.h>
#include <stdio.h>
#include <unistd.h>

static const struct command *const commands[] = {
    &command_devices, //
    &command_targets, //
    &command_build,   //
    &command_check,   //
    &command_list,    //
    &command_show,    //
    &command_diff,    //
    &command_verify,  //
    &command_explain, //
    &command_bench,   //
    &command_tune,    //
    &command_record,  //
    &command_run,     //
    &command_merge,   //
    &command_extract, //
    &command_embed,   //
    &command_cache,   //
    &command_enable,  //
    &command_disable, //
    &command_update,  //
    &command_status,  //
};

static void print_help(FILE *stream)
{
    fputs("usage: kiln COMMAND [ARGUMENTS]\n\n"
          "Compiles OpenCL programs ahead of time into a bundle, so that they start with no\n"
          "compiler running.\n\n"
          "commands:\n",
          stream);
    for (size_t i = 0; i < KILN_COUNT(commands); i++)
        fprintf(stream, "  %-9s %s\n", commands[i]->name, commands[i]->summary);
    fputs("\nSee `kiln COMMAND --help`. Exit status: 0 done, 1 failed, 2 wrong usage.\n", stream);
}

static int run(int argc, char **argv)
{
    if (argc < 2) {
        print_help(stderr);
        return EXIT_USAGE;
    }
    if (!strcmp(argv[1], "help") && argc == 3)
        return run(3, (char *[]){argv[0], argv[2], "--help", NULL});
    if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help")) {
        print_help(stdout);
        return EXIT_DONE;
    }
    if (!strcmp(argv[1], "--version")) {
        puts("kiln " KILN_VERSION);
        return EXIT_DONE;
    }
    const char *names[KILN_COUNT(commands)];
    for (size_t i = 0; i < KILN_COUNT(commands); i++)
        if (!strcmp(argv[1], names[i] = commands[i]->name))
            return cli_run(commands[i], argc - 1, argv + 1);
    print_problem("unknown command \"%s\"%s\nSee `kiln --help`.", argv[1],
                  suggestion(argv[1], names, KILN_COUNT(names)).text);
    return EXIT_USAGE;
}

/*
 * Or the next file that is opened would take a closed one's number, and get its messages. What
 * holds the place can be neither read nor written, and is closed again in a program that the
 * command runs.
 */
static void hold_closed_streams(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            open("/", O_PATH | O_CLOEXEC);
}

int main(int argc, char **argv)
{
    hold_closed_streams();
    serve_if_worker(argc, argv);
    learn_if_job(argc, argv);
    const int status = run(argc, argv);
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    print_problem("cannot write the results: %s", strerror(errno));
    return status ? status : EXIT_FAILED;
}
