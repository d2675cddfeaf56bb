/* With no device to ask, the kernels of an Intel GPU's binary are read from the binary itself. */
#ifndef KILN_COMPILER_DRIVERS_INTEL_KERNELS_H
#define KILN_COMPILER_DRIVERS_INTEL_KERNELS_H

#include "cache/bundle/records.h"

/* The ELF section in which a zebin describes its kernels, in YAML. */
#define INTEL_ZEBIN_SECTION ".ze_info"

/* Returns NULL, or else why not. Parameters are left to the driver, which reads the same bytes. */
const char *intel_read_kernels(struct kiln_kernels *out, struct kiln_bytes binary,
                               struct kiln_arena *arena);

#endif
