/* What tests/plugins/builder.c offers to its host, as the symbol `builder`. */
#ifndef KILN_TESTS_SUPPORT_BUILDER_H
#define KILN_TESTS_SUPPORT_BUILDER_H

#include "tests/support/probe.h"

struct builder {
    /* Through libkiln, with the bundles in KILN_BUNDLE while there are any. NULL on failure. */
    cl_program (*build)(const struct probe_device *device, const char *source, const char *options);
    void (*close)(void);
};

#endif
