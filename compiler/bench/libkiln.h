/* Inside a worker: the calls that a run makes of libkiln, which may be an earlier release's. */
#ifndef KILN_COMPILER_BENCH_LIBKILN_H
#define KILN_COMPILER_BENCH_LIBKILN_H

#include <kiln/kiln.h>

struct libkiln {
    __typeof__(kiln_prepare_driver) *kiln_prepare_driver; /* NULL in Kiln 0.1 */
    __typeof__(kiln_open) *kiln_open;
    __typeof__(kiln_preload) *kiln_preload;
    __typeof__(kiln_create_kernel) *kiln_create_kernel;
    __typeof__(kiln_close) *kiln_close;
    __typeof__(kiln_error_message) *kiln_error_message;
};

/* Those of a shared library, or with "" this Kiln's own. Returns NULL, or else why not. */
const char *libkiln_load(struct libkiln *out, const char *path);

#endif
