/* What `kiln build` and `kiln check` say at the end. */
#ifndef KILN_COMPILER_BUILD_SUMMARY_H
#define KILN_COMPILER_BUILD_SUMMARY_H

#include "compiler/build/build.h"

struct build_summary {
    struct build_result *result;
    const struct library *libraries;
    size_t library_count;
    struct devices devices;
    const char *output; /* NULL for a check */
    double seconds;
};

void summary_print(const struct build_summary *summary);
void summary_print_json(const struct build_summary *summary);

#endif
