/* The normal form of build options. */
#include "cache/unit/options.h"

#include "cache/limits.h"
#include "tests/support/sandbox.h"
#include "tests/support/seeded.h"

#include <criterion/criterion.h>

TestSuite(options, .init = sandbox_enter, .fini = sandbox_leave);

static struct kiln_build_options parse(const char *text)
{
    struct kiln_build_options options;
    cr_assert_eq(kiln_options_parse(&options, text, &sandbox_arena, NULL), KILN_OK);
    return options;
}

Test(options, normal_forms)
{
    static const char *const cases[][2] = {
        {NULL, ""},
        {" \t\r\n", ""},
        {"  -D B=2\t-DA  ", "-DA -DB=2"},
        {"-DAB -DA=1 -DA_", "-DA=1 -DAB -DA_"},
        {"-DB -DA=2 -UA -DA=1", "-DA=2 -UA -DA=1 -DB"},
        {"-DN=7 -DA -D N=7 -UB -UB", "-DA -UB -DN=7"},
        {"-DA=1 -DA=2 -DA=1", "-DA=1 -DA=2 -DA=1"},
        {"-vendor -DA -DA", "-vendor -DA -DA"},
        {"-DG -DF(x)=x -DF", "-DF(x)=x -DF -DG"},
        {"-DA -w -cl-mad-enable", "-w -cl-mad-enable -DA"},
        {"-DB -I inc -Iother -I\"a b\" -DA", "-DA -DB"},
        {"-DCOEFF=DIG(31)DIG(60) -DA", "-DA -DCOEFF=DIG(31)DIG(60)"},
        {"-DS=\"a  b\" -I /usr/share/app", "-DS=\"a  b\""},
        {"-DD -DC -vendor -DB -DA", "-DC -DD -vendor -DB -DA"},
        {"-vendor -Ia -Ib", "-vendor -Ia"},
        {"-vendor=1 -I/opt -DB -DA", "-vendor=1 -DA -DB"},
        {"-DA -cl-nv-maxrregcount 32 -DB", "-DA -cl-nv-maxrregcount 32 -DB"},
        {"-DA -cl-flag -Idir word", "-cl-flag -DA -Idir word"},
        {" -DB='x  y' -DA ", "-DB='x  y' -DA"},
        {"-DB=x\\ -DA", "-DB=x\\ -DA"},
        {"-DB=/* -DA=*/", "-DB=/* -DA=*/"},
        {"-DA -D", "-DA -D"},
    };
    for (size_t i = 0; i < KILN_COUNT(cases); i++) {
        const struct kiln_build_options options = parse(cases[i][0]);
        cr_expect_str_eq(options.normal, cases[i][1], "%s gave %s", cases[i][0], options.normal);
        cr_expect_str_eq(parse(options.normal).normal, options.normal);
        cr_expect_null(options.unkeyable, "%s", options.unkeyable);
    }
}

Test(options, what_may_change_the_result_differs)
{
    static const char *const cases[][2] = {
        {"-DA=1 -DA=2", "-DA=2 -DA=1"},
        {"-DA -UA", "-UA -DA"},
        {"-DA", "-DA="},
        {"-DS=\"a b\"", "-DS=\"a  b\""},
        {"-one -two", "-two -one"},
        {"-cl-std=CL1.2 -cl-std=CL2.0", "-cl-std=CL2.0 -cl-std=CL1.2"},
        {"-vendor -DA -DB", "-vendor -DB -DA"},
        {"-DA -cl-flag 1", "-cl-flag -DA 1"},
    };
    for (size_t i = 0; i < KILN_COUNT(cases); i++)
        cr_expect_str_neq(parse(cases[i][0]).normal, parse(cases[i][1]).normal, "%s", cases[i][0]);
}

Test(options, what_cannot_be_seen_is_unkeyable)
{
    static const char *const cases[] = {
        "-include a.h",      "--include=a.h", "-imacros a.h", "-isystem inc",   "-Xclang -load",
        "-Wp,-DA",           "@file",         "-I-",          "-DNOW=__TIME__", "-D DAY=__DATE__",
        "-I \"a -DHIDDEN\"", "-I \"a -w\"",   "-I a\\ b",     "-I'a b'",        "-I -DA"};
    for (size_t i = 0; i < KILN_COUNT(cases); i++)
        cr_expect_not_null(parse(cases[i]).unkeyable, "%s", cases[i]);
    cr_expect_null(parse("-I \"/home/a-b/app - Copy\"").unkeyable);
}

Test(options, folders_and_macros_are_listed)
{
    const struct kiln_build_options options =
        parse("-I one -DT=int -I\"t wo\" -DF -D T=float -DE=");
    cr_assert_eq(options.folders.count, 2);
    cr_expect_str_eq(options.folders.items[0], "one");
    cr_expect_str_eq(options.folders.items[1], "t wo");
    cr_expect_str_eq(kiln_options_macro(&options, "T"), "float");
    cr_expect_str_eq(kiln_options_macro(&options, "F"), "1");
    cr_expect_str_eq(kiln_options_macro(&options, "E"), "");
    cr_expect_null(kiln_options_macro(&options, "TILE"));
}

Test(options, definitions_are_listed_in_order_with_their_certainty)
{
    const struct kiln_build_options options = parse("-DB=1 -U A -D \"C=x y\" -DF(x)=#x");
    static const struct kiln_macro_option wanted[] = {
        {"B=1", false, true}, {"A", true, true}, {"C=x y", false, false}, {"F(x)=#x", false, true}};
    cr_assert_eq(options.macros.count, KILN_COUNT(wanted));
    for (size_t i = 0; i < KILN_COUNT(wanted); i++) {
        cr_expect_str_eq(options.macros.items[i].text, wanted[i].text);
        cr_expect_eq(options.macros.items[i].undefines, wanted[i].undefines);
        cr_expect_eq(options.macros.items[i].exact, wanted[i].exact);
    }
}

Test(options, positions_choose_the_source_key)
{
    cr_expect_eq(parse("-DA=1").positions, KILN_POSITIONS_NONE);
    cr_expect_eq(parse("-DA=__LINE__").positions, KILN_POSITIONS_LINES);
    cr_expect_eq(parse("-DA=__FILE__ -DB=__LINE__").positions, KILN_POSITIONS_FILES);

    const struct kiln_source_keys a = {{{{1}}, {{2}}, {{3}}}}, b = {{{{1}}, {{4}}, {{5}}}};
    const struct kiln_build_options blind = parse("-DA"), seeing = parse("-DA=__LINE__");
    cr_expect(kiln_key_equal(kiln_variant_key(&a, &blind), kiln_variant_key(&b, &blind)));
    cr_expect(!kiln_key_equal(kiln_variant_key(&a, &seeing), kiln_variant_key(&b, &seeing)));
}

Test(options, too_long_is_refused)
{
    char *text = kiln_arena_array(&sandbox_arena, KILN_MAX_OPTIONS_BYTES + 2, 1);
    memset(text, 'x', KILN_MAX_OPTIONS_BYTES);
    cr_expect_eq(strlen(parse(text).normal), KILN_MAX_OPTIONS_BYTES);
    text[KILN_MAX_OPTIONS_BYTES] = 'x';
    struct kiln_build_options options;
    cr_expect_eq(kiln_options_parse(&options, text, &sandbox_arena, NULL), KILN_ERROR_LIMIT);
}

/* What clang makes of some macros under these options. It splits a response file as drivers do. */
static const char *expansions(const char *options)
{
    sandbox_write("options", options);
    sandbox_write("probe.cl", "A B AB F F(0) __FAST_RELAXED_MATH__ __OPENCL_C_VERSION__\n");
    return sandbox_run(
        (const char *[]){"clang", "-E", "-P", "-w", "-cl-no-stdinc", "@options", "probe.cl", NULL});
}

Test(options, one_normal_form_defines_the_same_macros)
{
    static const char *const words[] = {"-DA",
                                        "-DA=2",
                                        "-D A=B",
                                        "-UA",
                                        "-DB=3",
                                        "-D B",
                                        "-U B",
                                        "-DAB=A+B",
                                        "-DF(x)=x+A",
                                        "-DF=4",
                                        "-DB=\"5 6\"",
                                        "-D \"AB=7 8\"",
                                        "-I inc",
                                        "-I\"a b\"",
                                        "-O2",
                                        "-x cl",
                                        "-cl-std=CL1.1",
                                        "-cl-std=CL2.0",
                                        "-cl-fast-relaxed-math"};
    static const char *const spaces[] = {" ", "  ", "\t", "\n"};
    for (uint64_t round = 0; round < seeded_rounds(20); round++) {
        uint64_t state = round;
        const char *text = "";
        for (unsigned count = 4 + seeded_below(&state, 8); count; count--) {
            const char *space = SEEDED_PICK(&state, spaces), *word = SEEDED_PICK(&state, words);
            text = kiln_arena_format(&sandbox_arena, "%s%s%s", text, space, word);
        }
        const char *normal = parse(text).normal;
        const char *wanted = expansions(text), *got = expansions(normal);
        cr_assert_str_eq(got, wanted, "[%s] gives %s, and [%s] %s", text, wanted, normal, got);
    }
}
