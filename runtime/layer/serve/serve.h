/* The parts of libkiln-layer.so, which serves an application's builds from bundles. */
#ifndef KILN_RUNTIME_LAYER_SERVE_SERVE_H
#define KILN_RUNTIME_LAYER_SERVE_SERVE_H

#include "runtime/host/counting.h"
#include "runtime/layer/answer.h"
#include "runtime/layer/serve/outcome.h"

/* Read-only once the module has started. */
extern struct kiln_resolver kiln_serving;

/* Counts one build, and logs it as kiln_resolver_log() does. KILN_ERROR_MISS is a refusal. */
void kiln_serve_report(const struct kiln_counted *build, cl_program program);
void kiln_serve_report_own_binary(void);

/* In builds.c and links.c. */
cl_int kiln_serve_build(const struct kiln_build_call *call);
cl_program kiln_serve_link(const struct kiln_link_call *call, cl_int *code);

/* Each puts in the hooks of the file of that name. */
void kiln_serve_contexts(cl_icd_dispatch *hooks);
void kiln_serve_programs(cl_icd_dispatch *hooks);
void kiln_serve_binaries(cl_icd_dispatch *hooks);
void kiln_serve_kernels(cl_icd_dispatch *hooks);
void kiln_serve_extensions(cl_icd_dispatch *hooks);

/* CL_PROGRAM_BINARY_SIZES or CL_PROGRAM_BINARIES, for a served or loaded program. */
cl_int kiln_answer_binaries(struct kiln_query query, struct kiln_outcome *outcome,
                            cl_program program, cl_program_info name);

#endif
