/*
 * What builds took to compile on this machine, by which `kiln status` tells the time that their
 * hits save. No bundle holds them, since its bytes must be the same from build to build.
 */
#ifndef KILN_COMPILER_COUNTS_COMPILE_TIMES_H
#define KILN_COMPILER_COUNTS_COMPILE_TIMES_H

#include "cache/bundle/fields.h"

struct compile_time {
    struct kiln_key entry;
    uint64_t nanoseconds;
    bool partial; /* it started from an earlier binary, and so compiled only new launches */
};

struct compile_times {
    struct compile_time *items;
    size_t count;
};

extern const struct kiln_schema compile_time_schema;

/* Puts them with the counts of a local cache, unless its folder has gone. */
void compile_times_save(struct compile_times times, const char *folder);

/* The same for the folder in which this user's programs count, which it makes unless KILN_CACHE_DIR
 * names it. */
void compile_times_save_for_user(struct compile_times times);

/* For timing a step in a worker. */
struct stopwatch {
    uint64_t wall, processor;
};

struct stopwatch stopwatch_start(void);

/*
 * The time that has passed, or if that is less the processor time of this process and its children.
 * A worker may wait for a processor far longer than a program would, as at idle priority.
 */
uint64_t stopwatch_read(struct stopwatch start);

#endif
