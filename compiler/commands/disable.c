/* kiln disable: undoes kiln enable. */
#include "compiler/cache/await.h"
#include "compiler/commands/commands.h"
#include "compiler/machine/enable.h"

static int run(struct cli *cli)
{
    bool changed;
    kiln_error *error = NULL;
    if (layer_disable(&changed, &error) != KILN_OK)
        return print_error(error);
    const size_t left = await_machine_jobs();
    if (left)
        print_warning("%zu background job%s not ended yet; each ends as soon as it gets to run",
                      left, left == 1 ? " has" : "s have");
    if (!cli_flag(cli, "quiet"))
        print_line(changed ? "Kiln is off, for programs that start from now on."
                           : "Kiln is already off.");
    return EXIT_DONE;
}

const struct command command_disable = {
    .name = "disable",
    .usage = "[OPTIONS]",
    .summary = "undo `kiln enable`",
    .description = "Removes Kiln's two files from /etc/OpenCL, which ends every user's background\n"
                   "jobs, but for those of `kiln run`. The local caches stay. So do the machine's\n"
                   "builds, for `kiln run` and for programs that use libkiln. Needs root.\n",
    .options = (const struct cli_option[]){OPTION_QUIET, {0}},
    .run = run,
};
