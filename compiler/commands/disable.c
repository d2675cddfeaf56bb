/* kiln disable: undoes kiln enable. */
#include "compiler/commands/commands.h"
#include "compiler/machine/enable.h"

static int run(struct cli *cli)
{
    bool changed;
    kiln_error *error = NULL;
    if (layer_disable(&changed, &error) != KILN_OK)
        return print_error(error);
    if (!cli_flag(cli, "quiet"))
        print_line(changed ? "Kiln is off, for programs that start from now on."
                           : "Kiln is already off.");
    return EXIT_DONE;
}

const struct command command_disable = {
    .name = "disable",
    .usage = "[OPTIONS]",
    .summary = "undo `kiln enable`",
    .description = "Removes Kiln's two files from /etc/OpenCL. The machine's builds stay, for\n"
                   "`kiln run` and for programs that use libkiln. Needs root.\n",
    .options = (const struct cli_option[]){OPTION_QUIET, {0}},
    .run = run,
};
