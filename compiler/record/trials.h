/*
 * Tells an autotuner's trial builds from those that a program keeps. A trial is a build that its
 * process discarded and then followed with another build of the same kernel, where it did that to
 * at least FEWEST_TRIALS variants of the kernel. One build of a variant that is no trial keeps it.
 */
#ifndef KILN_COMPILER_RECORD_TRIALS_H
#define KILN_COMPILER_RECORD_TRIALS_H

#include "compiler/record/watch.h"

/* A program that does one job in a few types or sizes stays below this. */
enum {
    FEWEST_TRIALS = 8
};

/* Returns how many variants are only trials. With `remove`, their builds and launches go. */
size_t trials_find(struct events *events, bool remove);

#endif
