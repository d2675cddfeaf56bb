/*
 * Runs a job of `kiln update` in a child that is not root, and that sees one driver. Its user id
 * belongs to no account: were it `nobody`, any daemon of that user could alter what it compiles.
 */
#ifndef KILN_COMPILER_MACHINE_BUILDER_H
#define KILN_COMPILER_MACHINE_BUILDER_H

#include "cache/bundle/fields.h"

#include <sys/types.h>

struct builder {
    uid_t id; /* of its user and its group */
    int lock; /* the store's */
};

struct builder_job {
    const char *library; /* the driver's */
    unsigned timeout;    /* in seconds; 0 for none */

    /* Runs in the child, in `folder`, which is its own. It fills `report`, which the parent gets.
     */
    void (*run)(struct builder_job *job, const char *folder, struct kiln_arena *arena);
    void *report;
    const struct kiln_schema *schema;
};

kiln_status builder_choose_id(struct builder *builder, kiln_error **error);

/*
 * Returns why no report came, or NULL. The job is ended if the command is interrupted, or the store
 * is removed.
 */
const char *builder_run(const struct builder *builder, struct builder_job *job,
                        struct kiln_arena *arena);

#endif
