/* kiln enable: puts the layer in every OpenCL program. */
#include "compiler/machine/enable.h"
#include "compiler/commands/commands.h"

static int run(struct cli *cli)
{
    bool changed;
    kiln_error *error = NULL;
    if (layer_enable(&changed, &cli->arena, &error) != KILN_OK)
        return print_error(error);
    const struct layer_state state = layer_examine(&cli->arena);
    if (state.problem)
        print_warning("%s", state.problem);
    if (!cli_flag(cli, "quiet"))
        print_line(changed ? "Kiln is on, for programs that start from now on."
                           : "Kiln is already on.");
    return EXIT_DONE;
}

const struct command command_enable = {
    .name = "enable",
    .usage = "[OPTIONS]",
    .summary = "turn Kiln on for every program",
    .description =
        "Lists Kiln's layer in /etc/OpenCL, so that every OpenCL program gets the builds\n"
        "of `kiln update`, and each user's own cache. It adds no platform. Needs root.\n",
    .options = (const struct cli_option[]){OPTION_QUIET, {0}},
    .run = run,
};
