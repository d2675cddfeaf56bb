/* Building one installed bundle for one driver, into a file of the machine's. */
#ifndef KILN_COMPILER_MACHINE_MAKE_H
#define KILN_COMPILER_MACHINE_MAKE_H

#include "compiler/machine/builder.h"
#include "compiler/machine/index.h"

struct update_settings {
    unsigned jobs, timeout;
    bool force; /* reuse nothing */
    bool quiet;
    bool unattended; /* make no context on a device that cannot be shared */
};

/*
 * What failed is in the record's `problem`. Binaries that still hold are taken from `earlier`,
 * which may be NULL. Nothing is kept if the driver's files change meanwhile.
 */
struct machine_build make_build(const struct installed_bundle *bundle,
                                const struct machine_driver *driver,
                                const struct machine_build *earlier, const struct builder *builder,
                                const struct update_settings *settings, struct kiln_arena *arena);

#endif
