/* Making the machine's builds match the installed bundles and drivers. */
#ifndef KILN_COMPILER_MACHINE_UPDATE_H
#define KILN_COMPILER_MACHINE_UPDATE_H

#include "compiler/machine/make.h"

/* The counts are of builds: one bundle on one driver. */
struct update_result {
    size_t built, current, removed;
    size_t problems; /* each has been printed */
};

/* The builder's lock must be held. A bad bundle or driver does not fail the call. */
kiln_status update_machine(struct update_result *result, const struct builder *builder,
                           const struct update_settings *settings, kiln_error **error);

#endif
