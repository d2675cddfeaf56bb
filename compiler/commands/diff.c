#include "compiler/commands/commands.h"
#include "compiler/diff/report.h"

/* Those of diff(1). */
enum {
    EXIT_SAME = 0,
    EXIT_DIFFERENT = 1,
    EXIT_TROUBLE = 2
};

static void report(const struct changes *changes, const struct cli *cli)
{
    if (cli_flag(cli, "json")) {
        changes_print_json(changes);
    } else if (!cli_flag(cli, "quiet")) {
        changes_print(changes);
        if (changes->other_bytes && !changes->binaries_count)
            print_problem("%zu binar%s other bytes, from the same inputs and with the same "
                          "figures: --binaries counts that as a change",
                          changes->other_bytes, changes->other_bytes == 1 ? "y has" : "ies have");
    }
}

static int run(struct cli *cli)
{
    struct changes changes = {.binaries_count = cli_flag(cli, "binaries")};
    kiln_error *error = NULL;
    int status = EXIT_TROUBLE;
    if (changes_find(&changes, cli->operands.items, &error) == KILN_OK) {
        report(&changes, cli);
        if (!fflush(stdout) && !ferror(stdout))
            status = changes_exist(&changes) ? EXIT_DIFFERENT : EXIT_SAME;
    } else {
        print_error(error);
    }
    changes_release(&changes);
    return status;
}

const struct command command_diff = {
    .name = "diff",
    .usage = "OLD.kiln NEW.kiln [OPTIONS]",
    .summary = "show what has changed between two bundles",
    .description =
        "Names the programs, variants and targets that were added, removed or changed.\n"
        "It says why, such as by source, options or driver, and gives the changes in\n"
        "each kernel's code size, registers, spills and memory. How a bundle is stored\n"
        "does not count. Nor do a binary's bytes alone, since some compilers give other\n"
        "bytes each time. Needs no driver. Exits with 0 if the two are the same, with 1\n"
        "if they differ, and with 2 if one is unreadable or damaged.\n",
    .options =
        (const struct cli_option[]){
            {"binaries", 0, NULL, "count a binary as changed if only its bytes differ"},
            {"quiet", 'q', NULL, "print only errors: the exit status tells"},
            OPTION_JSON,
            {0},
        },
    .least_operands = 2,
    .most_operands = 2,
    .run = run,
};
