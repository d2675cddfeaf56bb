#include "compiler/build/setup.h"

#include "cache/bundle/remembered.h"
#include "compiler/build/plan.h"
#include "compiler/build/remembered.h"
#include "compiler/library/places.h"
#include "compiler/tune/import.h"

kiln_status setup_tunings(struct library *library, struct cli *cli, kiln_error **error)
{
    kiln_status status = KILN_OK;
    if (cli_flag(cli, "no-tuning"))
        library->tunings.count = library->tuning_files.count = 0;
    KILN_EACH (const char *, name, library->tuning_files)
        if (status == KILN_OK)
            status = library_import_tunings(library, path_from(library->base, *name, &cli->arena),
                                            error);
    const struct kiln_texts tunings = cli_values(cli, "tuning");
    for (size_t i = 0; status == KILN_OK && i < tunings.count; i++)
        status = library_import_tunings(library, tunings.items[i], error);
    return status;
}

struct target_choice setup_targets(const struct library *library, struct cli *cli)
{
    const bool chosen = cli_flag(cli, "target") || cli_flag(cli, "device");
    return (struct target_choice){.patterns = chosen ? cli_values(cli, "target") : library->targets,
                                  .filters = cli_values(cli, "device"),
                                  .extensions = plan_extensions(library, &cli->arena)};
}

bool setup_all_candidates(const struct library *library, const struct cli *cli)
{
    return cli_flag(cli, "all-candidates") ||
           (library->bundle && !cli_flag(cli, "winners-only") &&
            kiln_bundle_remembers(library->bundle, ALL_CANDIDATES));
}
