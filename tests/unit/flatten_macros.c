/* Flattening where macros, the driver or the application supply a header: one case at a time. */
#include "cache/source/flatten.h"
#include "cache/source/prepare.h"
#include "tests/support/sandbox.h"

#include <criterion/criterion.h>
#include <unistd.h>

TestSuite(flatten_macros, .init = sandbox_enter, .fini = sandbox_leave);

#define TEXT "#define QUOTE(x) #x\n#define TEXT(x) QUOTE(x)\n"

static struct kiln_flat_source with_headers(const char *text, const char *option_text,
                                            struct kiln_embedded_headers embedded)
{
    struct kiln_build_options options;
    struct kiln_flat_source flat;
    cr_assert_eq(kiln_options_parse(&options, option_text, &sandbox_arena, NULL), KILN_OK);
    cr_assert_eq(kiln_flatten_text_with(&flat, kiln_text_bytes(text), &options, embedded,
                                        &sandbox_arena, NULL),
                 KILN_OK);
    return flat;
}

static struct kiln_flat_source flatten(const char *text, const char *options)
{
    return with_headers(text, options, (struct kiln_embedded_headers){0});
}

static bool has(const char *text, const char *words)
{
    return text && strstr(text, words);
}

static void expect_keyed(struct kiln_flat_source flat, const char *words)
{
    cr_expect(!flat.unkeyable && has(flat.text, words), "%s\n%s", flat.unkeyable, flat.text);
}

static const char *for_driver(struct kiln_flat_source flat, const char *options)
{
    return kiln_source_for_driver(kiln_text_bytes(flat.text), options, &sandbox_arena);
}

Test(flatten_macros, a_name_comes_from_the_text_or_the_options)
{
    sandbox_write("dir/a.h", "alpha\n");
    expect_keyed(flatten("#define N \"dir/a.h\"\n#include N\n", ""), "alpha");
    expect_keyed(flatten(TEXT "#include TEXT(D/a.h)\n", "-D D=dir"), "alpha");
    expect_keyed(flatten("#include N\n", "-DN=\\\"dir/a.h\\\""), "alpha");
    expect_keyed(flatten("#include T(D/a.h)\n", "-D D=\"dir\" -D Q(x)=#x -D T(x)=Q(x)"), "alpha");
    cr_expect(has(flatten(TEXT "#include TEXT(D/a.h)\n", "-D D=dir").choosers, " D"));
    cr_expect_str_empty(flatten("#define N \"dir/a.h\"\n#include N\n", "").choosers);
}

Test(flatten_macros, every_candidate_is_in_the_key)
{
    const char *text = "#ifdef cl_khr_fp64\n#define N \"a.h\"\n#else\n#define N \"b.h\"\n#endif\n"
                       "#include N\n";
    sandbox_write("a.h", "alpha\n");
    sandbox_write("b.h", "beta\n");
    expect_keyed(flatten(text, ""), "alpha");
    expect_keyed(flatten(text, ""), "beta");
}

Test(flatten_macros, the_compiler_checks_that_a_word_of_a_name_is_no_macro)
{
    sandbox_write("linux/a.h", "alpha\n");
    expect_keyed(flatten(TEXT "#include TEXT(linux/a.h)\n", ""),
                 "#if defined linux || defined a || defined h\n#error");
}

Test(flatten_macros, a_name_that_the_driver_decides_is_unkeyable_and_says_so)
{
    cr_expect(has(flatten(TEXT "#include TEXT(__OPENCL_VERSION__.h)\n", "").unkeyable,
                  "depends on __OPENCL_VERSION__, a macro of the driver's"));
    cr_expect(has(flatten(TEXT "#include TEXT(CL_VERSION_1_2.h)\n", "").unkeyable,
                  "may depend on a macro of the driver's"));
}

Test(flatten_macros, a_dead_branch_may_hold_anything)
{
    const char *text = "#if MODE == 2\n__DATE__\n#endif\n";
    expect_keyed(flatten(text, "-DMODE=1"), "#error");
    cr_expect_null(flatten(text, "-DMODE=1").unverified);
    cr_expect_not_null(flatten(text, "-DMODE=2").unkeyable);
    /* Only the compiler can confirm that the driver has no MODE. */
    cr_expect_not_null(flatten(text, "").unverified);
    cr_expect_not_null(flatten("#ifdef __NV__\n__DATE__\n#endif\n", "").unkeyable);
}

Test(flatten_macros, has_include_is_answered_in_the_text)
{
    const char *text = "#if __has_include(\"a.h\")\n#endif\n";
    expect_keyed(flatten(text, ""), "#if  0");
    sandbox_write("a.h", "");
    expect_keyed(flatten(text, ""), "#if  1");
    expect_keyed(flatten("#if __has_include(<stddef.h>)\n#endif\n", ""), "__has_include");
    cr_expect_not_null(flatten("#if __has_include(<a.h>)\n#endif\n", "").unkeyable);
}

Test(flatten_macros, include_next_goes_on_in_the_next_folder)
{
    sandbox_write("one/a.h", "#include_next <a.h>\n");
    sandbox_write("two/a.h", "second\n");
    expect_keyed(flatten("#include <a.h>\n", "-Ione -I./one -Itwo"), "second");
}

Test(flatten_macros, the_compilers_headers_are_left_to_it)
{
    const struct kiln_flat_source flat = flatten("#include <stddef.h>\n", "");
    cr_expect(!flat.unkeyable && !flat.unverified);
    cr_expect(has(for_driver(flat, ""), "#include <stddef.h>"));
    sandbox_write("stddef.h", "");
    cr_expect(has(for_driver(flat, ""), "#error"));
}

Test(flatten_macros, a_header_that_only_the_driver_may_find_is_never_trusted)
{
    cr_expect(has(flatten("#include <stdio.h>\n", "").unkeyable, "system folder"));
    cr_expect_not_null(flatten("#include <vendor/only.h>\n", "").unverified);
    const struct kiln_flat_source host =
        flatten("#ifndef __OPENCL_VERSION__\n#include <stdio.h>\n#include <no.h>\n#endif\n", "");
    cr_expect(!host.unkeyable && !host.unverified);
}

Test(flatten_macros, a_message_opens_no_comment_unless_it_is_skipped)
{
    sandbox_write("a.h", "alpha\n");
    expect_keyed(flatten("#warning from src/*.in\n#include \"a.h\"\n/* */\n", ""), "alpha");
    expect_keyed(flatten("#pragma mark src/*.in\n#include \"a.h\"\n/* */\n", ""), "alpha");
    cr_expect_not_null(
        flatten("#if X\n#warning /*\n#endif\n#include \"a.h\"\n// */\n#endif\n", "").unkeyable);
}

Test(flatten_macros, a_pasted_builtin_counts)
{
    const char *paste = "#define P(a, b) a ## b\nP(A, B)\n";
    cr_expect_not_null(flatten(paste, "-DA=__DA -DB=TE__").unkeyable);
    cr_expect_eq(flatten(paste, "-DA=__LI -DB=NE__").positions, KILN_POSITIONS_LINES);
}

Test(flatten_macros, beside_a_link_is_beside_its_name)
{
    sandbox_write("real/a.h", "#include \"b.h\"\n");
    sandbox_write("real/b.h", "wrong\n");
    sandbox_write("linked/b.h", "right\n");
    cr_assert(!symlink("../real/a.h", "linked/a.h"));
    expect_keyed(flatten("#include \"linked/a.h\"\n", ""), "right");
    cr_expect_not_null(flatten("#include \"linked/a.h\"\n#include \"real/a.h\"\n", "").unkeyable);
}

Test(flatten_macros, a_header_stays_a_header_where_warnings_are_errors)
{
    sandbox_write("a.h", "static inline void unused(void) {}\n");
    const struct kiln_flat_source flat = flatten("#include \"a.h\"\n", "");
    cr_expect(has(for_driver(flat, "-Wall -Werror"), "# 1 \"a.h\" 1\n"));
    cr_expect_str_eq(for_driver(flat, "-Wall"), flat.text);
}

Test(flatten_macros, embedded_headers_are_found_by_name)
{
    const struct kiln_embedded_header given[] = {{"sub/a.h", kiln_text_bytes("#include \"b.h\"\n")},
                                                 {"sub/b.h", kiln_text_bytes("beta\n")}};
    const struct kiln_embedded_headers headers = {given, KILN_COUNT(given)};
    expect_keyed(with_headers("#include <sub/a.h>\n", "", headers), "beta");
    sandbox_write("sub/b.h", "other\n");
    cr_expect_not_null(with_headers("#include <sub/a.h>\n", "", headers).unkeyable);
}

Test(flatten_macros, macros_that_explode_are_given_up_on)
{
    struct kiln_buffer text = {0};
    for (unsigned i = 0; i < 100; i++)
        kiln_buffer_format(&text, "#define M%u M%u M%u\n", i, i + 1, i + 1);
    kiln_buffer_add_text(&text, "#include M0\n");
    cr_expect(has(flatten(kiln_buffer_text(&text), "").unkeyable, "too many steps"));
    kiln_buffer_release(&text);
}
