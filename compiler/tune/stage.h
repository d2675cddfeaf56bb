/* A declared launch, built from source and bound to test data: what the tuner works on. */
#ifndef KILN_COMPILER_TUNE_STAGE_H
#define KILN_COMPILER_TUNE_STAGE_H

#include "compiler/launch/data.h"
#include "compiler/worker/session.h"
#include "runtime/tensor/scratch.h"

struct stage {
    struct kiln_trial trial; /* points into the stage, so do not copy it */
    struct kiln_profile profile;
    struct kiln_size offset;
    struct launch_data data;
};

/* Close it after a failure too. */
kiln_status stage_open(struct stage *out, const struct session *session, const char *source,
                       const char *options, const struct kiln_launch *launch,
                       struct kiln_arena *arena, kiln_error **error);
void stage_close(struct stage *stage);

/* Inside a worker: tunes the request's one launch. */
void serve_tune(struct reply *reply, const struct session *session, const struct request *request,
                struct kiln_arena *arena);

#endif
