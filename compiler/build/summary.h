/* What `kiln build` says at the end. */
#ifndef KILN_COMPILER_BUILD_SUMMARY_H
#define KILN_COMPILER_BUILD_SUMMARY_H

#include "compiler/build/build.h"

struct build_summary {
    struct build_result *result;
    const struct library *library;
    struct devices devices;
    const char *output;
    double seconds;
};

void summary_print(const struct build_summary *summary);
void summary_print_json(const struct build_summary *summary);

#endif
