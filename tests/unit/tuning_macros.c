/* The parts of tuning macros that need no driver. */
#include "cache/arena.h"
#include "compiler/library/arithmetic.h"
#include "compiler/tune/agreement.h"

#include <criterion/criterion.h>
#include <math.h>

Test(tuning_macros, sizes_are_worked_out_as_c_does)
{
    static const struct {
        const char *text;
        int64_t value;
    } sums[] = {{"1024 / 8", 128}, {"(1000 + 63) / 64 * 16", 256}, {"2+3*4", 14},
                {"10 - 3 - 2", 5}, {"010 * 0x10u", 128},           {"(1 - 8) / 2", -3},
                {"7 % 4 * 2", 6}};
    int64_t value;
    for (size_t i = 0; i < KILN_COUNT(sums); i++)
        cr_expect(!arithmetic_evaluate(&value, sums[i].text) && value == sums[i].value, "%s",
                  sums[i].text);
    static const char *const wrong[] = {"",
                                        "1 +",
                                        "(1",
                                        "1)",
                                        "1 2",
                                        "08 * 1",
                                        "1.5 * 2",
                                        "1 % 0",
                                        "4294967296 * 4294967296",
                                        "99999999999999999999 - 1",
                                        "(0 - 9223372036854775807 - 1) / (0 - 1)"};
    for (size_t i = 0; i < KILN_COUNT(wrong); i++)
        cr_expect(arithmetic_evaluate(&value, wrong[i]), "%s", wrong[i]);
    static char deep[100000];
    memset(deep, '(', sizeof deep - 1);
    cr_expect(strstr(arithmetic_evaluate(&value, deep), "limit"));
}

static size_t first_difference(const float a[4], const float b[4], double tolerance)
{
    return find_disagreement((const uint8_t *)a, (const uint8_t *)b, 4 * sizeof *a,
                             scalar_type_named("float"), tolerance) /
           sizeof *a;
}

Test(tuning_macros, results_agree_bit_for_bit_or_within_a_tolerance)
{
    const float expected[] = {1, 0, NAN, INFINITY};
    cr_expect_eq(first_difference(expected, (float[]){1, 0, -NAN, INFINITY}, 0), 4);
    cr_expect_eq(first_difference(expected, (float[]){1, -0.0F, NAN, INFINITY}, 0), 1);
    cr_expect_eq(first_difference(expected, (float[]){1.000001F, 0, NAN, INFINITY}, 0), 0);
    cr_expect_eq(first_difference(expected, (float[]){1.000001F, 4e-6F, NAN, INFINITY}, 1e-5), 4);
    cr_expect_eq(first_difference(expected, (float[]){1, 6e-6F, NAN, INFINITY}, 1e-5), 1);
    cr_expect_eq(first_difference(expected, (float[]){NAN, 0, NAN, INFINITY}, 0.5), 0);
    cr_expect_eq(first_difference(expected, (float[]){1, 0, NAN, 1e30F}, 0.5), 3);

    const uint8_t one[] = {0, 0x3c}, next[] = {1, 0x3c};
    cr_expect_eq(find_disagreement(one, next, 2, scalar_type_named("half"), 1e-3), 2);
    cr_expect_eq(find_disagreement(one, next, 2, scalar_type_named("half"), 9e-4), 0);
    cr_expect_eq(find_disagreement(one, next, 2, scalar_type_named("short"), 0.5), 0);
}

Test(tuning_macros, rough_data_has_both_signs_and_needs_the_whole_type)
{
    double values[64];
    size_t negative = 0, wide = 0;
    roughen((uint8_t *)values, sizeof values, scalar_type_named("double"), 1);
    for (size_t i = 0; i < KILN_COUNT(values); i++) {
        cr_assert(fabs(values[i]) >= 1.0 / 16 && fabs(values[i]) < 16);
        negative += values[i] < 0;
        wide += (float)values[i] != values[i];
    }
    cr_expect(negative > 16 && negative < 48 && wide == 64);

    int index = 3;
    roughen((uint8_t *)&index, sizeof index, scalar_type_named("int"), 1);
    cr_expect_eq(index, 3);
}
