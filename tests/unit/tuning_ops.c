/* Ops that tune themselves, on a real driver. */
#include "runtime/tensor/op.h"
#include "runtime/tune/tunings.h"
#include "tests/unit/tensor_rig.h"

#include <unistd.h>

TENSOR_SUITE(tuning_ops);

static void reopen(kiln_tuning_level level, const char *file)
{
    kiln_context_options options = KILN_CONTEXT_OPTIONS_INIT;
    options.tuning_level = level;
    options.tuning_file = file;
    rig_reopen(options);
}

/* Runs an op in place over 0, `step`, 2 * `step`, ... and gives the last element. */
static int run_op(kiln_op *op, size_t width, size_t height, int step)
{
    kiln_tensor *tensor = rig_tensor(INTS(width, height));
    rig_fill(tensor, 0, step);
    rig_ok(kiln_op_bind_simple(op, NULL, tensor, tensor, 1, NULL, false, &rig_error));
    rig_ok(kiln_op_run(op, NULL, &rig_error));
    return rig_read(tensor)[width * height - 1];
}

static int run(const char *kernel, size_t width, size_t height)
{
    return run_op(rig_op(kernel), width, height, 1);
}

static int add_one(size_t width, size_t height, int step)
{
    kiln_op *op = rig_op("add");
    cl_uint index = 19;
    rig_ok(kiln_op_bind_value(op, &index, &(int){1}, sizeof(int), &rig_error));
    return run_op(op, width, height, step);
}

static bool file_has(const char *text)
{
    return strstr((const char *)sandbox_read("tuning").data, text);
}

/* Changes the local size of the file's only result. */
static void store_local(uint64_t x, uint64_t y, kiln_tuning_level level)
{
    struct kiln_tunings tunings = {0};
    cr_assert(!kiln_tunings_load(&tunings, "tuning", NULL) && tunings.count == 1);
    struct kiln_result result = **tunings.items;
    result.tuning.local = (struct kiln_range){2, {x, y}};
    result.level = level;
    result.note = "edited";
    cr_assert(!kiln_tunings_record(&tunings, &result, "tuning", NULL));
    kiln_tunings_release(&tunings);
}

Test(tuning_ops, sizes_are_tried_and_the_data_sees_one_run)
{
    reopen(KILN_TUNING_RAPID, "tuning");
    cr_assert_eq(add_one(61, 30, 1), 61 * 30);
    cr_assert(file_has(" 64x32 ") && file_has(" rapid ") && file_has("(checked)"));

    /* The same rounded size is not tuned again, by this context or the next. */
    const struct kiln_bytes saved = sandbox_read("tuning");
    cr_assert_eq(add_one(64, 32, 1), 64 * 32);
    reopen(KILN_TUNING_EXHAUSTIVE, "tuning");
    cr_assert_eq(add_one(50, 29, 1), 50 * 29);
    cr_assert_str_eq((const char *)sandbox_read("tuning").data, (const char *)saved.data);
}

Test(tuning_ops, blank_data_proves_nothing_and_a_later_context_tries_again)
{
    reopen(KILN_TUNING_RAPID, "tuning");
    cr_assert_eq(add_one(64, 32, 0), 1);
    cr_assert(file_has(" 64x32 16x4 ") && file_has("one value everywhere"));
    reopen(KILN_TUNING_RAPID, "tuning");
    cr_assert_eq(add_one(64, 32, 1), 64 * 32);
    cr_assert(file_has("(checked)") && !file_has("one value everywhere"));
}

Test(tuning_ops, a_kernel_that_reads_its_group_keeps_its_size_though_this_data_agrees)
{
    sandbox_write("tuning", "kiln-tuning 1\n# mine\n");
    reopen(KILN_TUNING_RAPID, "tuning");
    cr_assert_eq(run("slow_in_default_groups", 64, 32), 64 * 32);
    cr_assert(file_has(" 64x32 16x4 ") && file_has("it uses get_local_size") && file_has("# mine"));
}

Test(tuning_ops, an_unchecked_size_never_reaches_a_kernel_that_reads_its_group)
{
    reopen(KILN_TUNING_RAPID, "tuning");
    cr_assert_eq(run("group", 64, 32), 16004);
    store_local(32, 2, KILN_TUNING_RAPID);
    reopen(KILN_TUNING_NONE, "tuning");
    cr_assert_eq(run("group", 64, 32), 16004);
    kiln_op *op = rig_op("group");
    rig_ok(kiln_op_set_local_size(op, (size_t[]){16, 4, 1}, &rig_error));
    cr_assert_eq(run_op(op, 64, 32, 1), 16004);
    reopen(KILN_TUNING_RAPID, "tuning");
    cr_assert_eq(run("group", 64, 32), 16004);
    cr_assert(file_has(" 64x32 16x4 "));
}

Test(tuning_ops, an_unchecked_size_is_not_used_for_any_kernel)
{
    reopen(KILN_TUNING_RAPID, "tuning");
    cr_assert_eq(add_one(64, 32, 1), 64 * 32);
    store_local(32, 2, KILN_TUNING_RAPID);
    reopen(KILN_TUNING_NONE, "tuning");
    kiln_op *op = rig_op("add");
    cl_uint index = 19;
    rig_ok(kiln_op_bind_value(op, &index, &(int){1}, sizeof(int), &rig_error));
    cr_assert_eq(run_op(op, 64, 32, 1), 64 * 32);
    cr_assert(kiln_size_equal(op->chosen, (struct kiln_size){{KILN_LOCAL_X, KILN_LOCAL_Y, 1}}));
    cr_assert(file_has(" 64x32 32x2 "));
}

Test(tuning_ops, a_faster_size_that_changes_the_output_loses)
{
    reopen(KILN_TUNING_RAPID, "tuning");
    cr_assert_eq(run("wrong_in_other_groups", 64, 32), 2000);
    cr_assert(file_has(" 64x32 16x4 rapid "));
}

Test(tuning_ops, stored_sizes_are_used_while_the_device_takes_them)
{
    reopen(KILN_TUNING_RAPID, "tuning");
    cr_assert_eq(run("group", 120, 126), 16004);
    store_local(32, 2, KILN_TUNING_NONE);
    reopen(KILN_TUNING_NONE, "tuning");
    cr_assert_eq(run("group", 120, 126), 32002);
    cr_assert_eq(run("group", 130, 126), 16004);
    store_local(128, 128, KILN_TUNING_NONE);
    reopen(KILN_TUNING_NONE, "tuning");
    cr_assert_eq(run("group", 120, 126), 16004);
}

Test(tuning_ops, kernels_that_depend_on_their_groups_are_left_alone)
{
    reopen(KILN_TUNING_EXHAUSTIVE, "tuning");
    cr_assert_eq(run("shares", 64, 32), 15);
    cr_assert_eq(run("fixed", 64, 32), 2008);
    cr_assert(access("tuning", F_OK));
}

Test(tuning_ops, a_file_that_cannot_be_saved_fails_one_run)
{
    reopen(KILN_TUNING_RAPID, "no folder/tuning");
    kiln_tensor *tensor = rig_tensor(INTS(16, 4));
    kiln_op *op = rig_op("slow_in_default_groups");
    rig_fill(tensor, 0, 0);
    rig_ok(kiln_op_bind_simple(op, NULL, tensor, tensor, 1, NULL, false, &rig_error));
    rig_refused(kiln_op_run(op, NULL, &rig_error), KILN_ERROR_IO, "no folder/tuning");
    cr_assert_eq(*rig_read(tensor), 0);
    rig_ok(kiln_op_run(op, NULL, &rig_error));
    cr_assert_eq(*rig_read(tensor), 1);
}
