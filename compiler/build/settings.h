/* What a build is told, and what it reports. */
#ifndef KILN_COMPILER_BUILD_SETTINGS_H
#define KILN_COMPILER_BUILD_SETTINGS_H

#include "cache/map.h"
#include "compiler/counts/compile_times.h"
#include "compiler/diagnostics/report.h"
#include "compiler/library/library.h"
#include "compiler/worker/pool.h"

#include <sys/types.h>

struct build_settings {
    const char *output;
    mode_t mode; /* of a new file, less the umask; 0 means 0666 */
    unsigned level;
    unsigned jobs;
    enum finishing finishing;
    unsigned shard, shards; /* builds variants `shard` of every `shards`, from 0; 0 shards: all */
    bool force;             /* reuse nothing */
    bool prune;             /* drop the other targets of the output, and of the library's bundle */
    bool driver_code;       /* carry what the devices' drivers compile for their own use */
    bool no_driver_code;    /* drop that for every target, even if the input has it */
    bool all_candidates;    /* for tuned macros, and not only the one that each device gets */
    bool keep_going;        /* write the bundle even after failures */
    bool keeps_work;        /* of a failed build, for the next: see partial.h */
    bool quiet;             /* show no progress */

    /* By entry key, a struct kiln_bytes: the driver's finished binary for other launches. Or NULL.
     */
    const struct kiln_map *earlier;
};

/* One variant that has no binary on one device, or whose binary deserves a word. */
struct build_remark {
    const struct kiln_variant *variant;
    const struct device *device; /* NULL if the remark holds for all */
    const char *message;
    const char *log;
    bool fatal;
};

/* One variant that a device skips, for lack of an extension. */
struct build_skip {
    const struct kiln_variant *variant;
    const struct device *device;
    const char *extension;
};

/* Starts zeroed; release `arena`. The counts are of entries. */
struct build_result {
    struct kiln_arena arena;
    size_t built, reused, skipped, left_out, failed;
    size_t finished; /* of those built or reused */
    size_t kept;     /* for other targets */
    bool written;
    struct report report; /* set its `warnings` before the build */
    struct {
        struct build_remark *items;
        size_t count;
    } remarks;
    struct {
        struct build_skip *items;
        size_t count;
    } skips;
    struct compile_times times; /* of what was compiled for the devices here */
    struct kiln_texts unproven; /* for each target whose binaries no probe could run, why */
};

#endif
