/* What `kiln build` and `kiln check` both make of a library and a command line. */
#ifndef KILN_COMPILER_BUILD_SETUP_H
#define KILN_COMPILER_BUILD_SETUP_H

#include "compiler/cli.h"
#include "compiler/library/library.h"
#include "compiler/targets/named.h"

#define OPTION_TARGET                                                                       \
    {                                                                                       \
        "target", 0, "NAME", "a name from `kiln targets`, a pattern, or `here`; repeatable" \
    }

/* Reads the tuning files that the manifest names, and then those of --tuning. */
kiln_status setup_tunings(struct library *library, struct cli *cli, kiln_error **error);

/* Either of --target and --device takes the place of the manifest's list. */
struct target_choice setup_targets(const struct library *library, struct cli *cli);

/* Whether every value of tuned macros is wanted: by the options, or by a bundle that had them all.
 */
bool setup_all_candidates(const struct library *library, const struct cli *cli);

#endif
