/* Finds the best local size for one launch. Ops and `kiln tune` both use it. */
#ifndef KILN_TENSOR_TUNER_H
#define KILN_TENSOR_TUNER_H

#include "runtime/tensor/scratch.h"
#include "runtime/tensor/tunings.h"

/*
 * Fills in what a result is keyed by, and its note. KILN_ERROR_NOT_FOUND, which sets no error,
 * means that the kernel has no variant key in this runtime.
 */
kiln_status kiln_result_begin(struct kiln_result *out, kiln_runtime *runtime, cl_device_id device,
                              cl_kernel kernel, const char *kernel_name, struct kiln_size global,
                              struct kiln_arena *arena, kiln_error **error);

/* Fills in the rest of a result that was begun. The trial's buffers are only read. */
kiln_status kiln_tune(struct kiln_result *result, const struct kiln_trial *trial,
                      kiln_tuning_level level, kiln_error **error);

#endif
