/* What the tests of libkiln-tensor share: a context whose kernel path has a few probing kernels. */
#ifndef KILN_TESTS_TENSOR_RIG_H
#define KILN_TESTS_TENSOR_RIG_H

#include "tests/support/sandbox.h"
#include "tests/unit/runtime_rig.h"

#include <kiln/tensor.h>

extern kiln_context *rig_context;

void tensor_rig_start(void);
void tensor_rig_stop(void);
#define TENSOR_SUITE(name) TestSuite(name, .init = tensor_rig_start, .fini = tensor_rig_stop)

/* Replaces `rig_context`. The kernel path is added to the options. */
void rig_reopen(kiln_context_options options);

/* What these three make is released when the test ends. */
kiln_tensor *rig_tensor(kiln_tensor_info info);
kiln_tensor *rig_view(kiln_tensor *parent, const size_t *at, const size_t *shape);
kiln_op *rig_op(const char *kernel);

/* For tensors of int: writes first, first + step, ...; and reads, into the sandbox's arena. */
size_t rig_count(const kiln_tensor *tensor);
void rig_fill(kiln_tensor *tensor, int first, int step);
const int *rig_read(kiln_tensor *tensor);

#define INTS(...) ((kiln_tensor_info)KILN_TENSOR_INFO_INIT(KILN_TYPE_I32, __VA_ARGS__))
#define SIZES(...) ((const size_t[KILN_MAX_DIMENSIONS]){__VA_ARGS__})

/* Checks a call that was given `&rig_error`. */
#define rig_ok(call) cr_assert_eq(call, KILN_OK, "%s", kiln_error_message(rig_error))

#endif
