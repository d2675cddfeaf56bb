/* What Kiln knows of each driver: one row of traits. No file outside drivers/ knows their names. */
#ifndef KILN_RUNTIME_CORE_DRIVERS_TRAITS_H
#define KILN_RUNTIME_CORE_DRIVERS_TRAITS_H

#include "cache/unit/dialect.h"
#include "cache/unit/unit.h"
#include "runtime/core/drivers/handlers.h"
#include "runtime/core/drivers/known.h"

#include <CL/cl_icd.h>

enum {
    KILN_MOST_CODE_VARIABLES = 20 /* of one driver */
};

/* When a driver reads a variable. */
enum kiln_reading {
    KILN_READS_AT_START,
    KILN_READS_UNTIL_SET, /* whenever it needs it, but it keeps the first value that it finds */
    KILN_READS_AT_EACH_BUILD
};

struct kiln_device;
struct kiln_family_rule;

/* Zero, in every member, is what holds for a driver that Kiln does not know. Lists are for
 * KILN_EACH_TEXT. */
struct kiln_traits {
    const char *platform; /* the start of its CL_PLATFORM_NAME */

    /* A variable can change that name, but not these words in the platform's or device's version.
     */
    const char *in_platform_version, *in_device_version;

    /*
     * Variables that change its code but none of its strings. A star ends a prefix. Only those that
     * are set enter a target, so a name can be added without changing any key that was right.
     */
    const char *code_variables;
    const char *cache_variables; /* those that move its own cache */

    const struct kiln_family_rule *family; /* which devices share code, if that is known */

    struct kiln_dialect dialect; /* how it reads options: see kiln_dialect_of() */

    /* A word in the names of those platforms where a link's binary takes only uniform groups. */
    const char *uniform_links_on;

    /* If earlier versions drop a module's constants: not every stored binary has had a probe. */
    const char *keeps_constants_since;

    /* What a binary must hold to be safe as it is. The host's `create_program` judges for itself.
     */
    const char *needed_in_binary;

    const char *source_name; /* what its logs call the source, if they ignore #line */
    double context_seconds;  /* what a context costs, if it makes one at a time for all processes */
    uint32_t large_grid;     /* the least global size that is large: see handlers.h */
    enum kiln_reading reads_variables; /* its `code_variables` */
    unsigned quoted_folders_since;     /* the first major version that searches -I"dir" */
    unsigned notices_headers_since; /* the first whose cache was seen to notice an edited header */
    bool compiles_beside_kernels;   /* clCompileProgram() takes a program that has kernels */
    bool builds_beside_kernels;     /* so does clBuildProgram() */
    bool loads_in_parallel;         /* loading binaries on several threads is safe, and faster */
    bool understates_group_limit;   /* it launches groups past CL_KERNEL_WORK_GROUP_SIZE */
    bool exports_only_alone; /* reading a binary back is costly, or unsafe, beside other work */
};

extern const struct kiln_traits kiln_traits[KILN_DRIVER_COUNT];

/* The target needs only a platform name. Its versions, if it has them, count for more. */
enum kiln_driver kiln_driver_of(const struct kiln_target *target);

/* The same before there is a target. It knows a renamed driver only by its platform's version. */
enum kiln_driver kiln_driver_of_platform(const cl_icd_dispatch *cl, cl_platform_id platform);

/* The result points into `target`. */
struct kiln_dialect kiln_dialect_of(const struct kiln_target *target);

/* The same for a device of this process, whose driver can be asked. */
struct kiln_dialect kiln_dialect_on(const struct kiln_device *device);

/* Whether a binary has all that makes it safe to hand to the driver as it is. */
bool kiln_binary_stands_alone(enum kiln_driver driver, struct kiln_bytes binary);

/* Why no binary for this target can stand in for a build of the unit, or NULL. */
const char *kiln_binary_shortfall(const struct kiln_target *target, const struct kiln_unit *unit);

static inline const struct kiln_traits *kiln_traits_of(const struct kiln_target *target)
{
    return &kiln_traits[kiln_driver_of(target)];
}

static inline const struct kiln_driver_handlers *kiln_handlers_of(const struct kiln_target *target)
{
    return kiln_handlers_for(kiln_driver_of(target));
}

#endif
