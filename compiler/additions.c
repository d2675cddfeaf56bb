#include "compiler/additions.h"

struct library_additions cli_additions(struct cli *cli)
{
    struct kiln_texts words = {0};
    KILN_EACH (const struct cli_setting, setting, cli->settings) {
        const bool define = !strcmp(setting->option->name, "define");
        if (define && (!*setting->value || strpbrk(setting->value, " \t\n")))
            cli_misuse(cli,
                       "-D takes NAME or NAME=VALUE with no space, since drivers split "
                       "options there, not \"%s\"",
                       setting->value);
        if (define || !strcmp(setting->option->name, "options") ||
            !strcmp(setting->option->name, "-cl-..."))
            PUSH(&cli->arena, words,
                 FORMAT(&cli->arena, "%s%s", define ? "-D" : "", setting->value));
    }
    return (struct library_additions){texts_join(&words, " ", &cli->arena),
                                      cli_values(cli, "include")};
}

enum warning_mode cli_warnings(const struct cli *cli)
{
    if (cli_flag(cli, "-w"))
        return WARNINGS_HIDDEN;
    return cli_flag(cli, "-Werror") ? WARNINGS_FAIL : WARNINGS_SHOWN;
}
