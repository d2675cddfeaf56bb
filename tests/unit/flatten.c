/* Flattening includes, and the source keys: one case at a time. */
#include "cache/source/flatten.h"

#include "cache/limits.h"
#include "tests/support/sandbox.h"

#include <criterion/criterion.h>
#include <sys/stat.h>
#include <unistd.h>

TestSuite(flatten, .init = sandbox_enter, .fini = sandbox_leave);

#define FORMAT(...) kiln_arena_format(&sandbox_arena, __VA_ARGS__)

/* Flattens ROOT/NAME, with ROOT/inc as the include folder. */
static kiln_status flatten_in(struct kiln_flat_source *out, const char *root, const char *name,
                              kiln_error **error)
{
    struct kiln_place folder = {FORMAT("%s/inc", root), "inc"};
    const struct kiln_flatten_input input = {.file = {FORMAT("%s/%s", root, name), name},
                                             .folders = {&folder, 1}};
    return kiln_flatten(out, &input, &sandbox_arena, error);
}

static struct kiln_flat_source as_file(const char *name, const char *text)
{
    sandbox_write(name, text);
    struct kiln_flat_source flat;
    cr_assert_eq(flatten_in(&flat, ".", name, NULL), KILN_OK);
    return flat;
}

static struct kiln_flat_source as_program(const char *text)
{
    return as_file("main.cl", text);
}

static struct kiln_flat_source as_text(const char *text, const char *option_text)
{
    struct kiln_build_options options;
    struct kiln_flat_source flat;
    cr_assert_eq(kiln_options_parse(&options, option_text, &sandbox_arena, NULL), KILN_OK);
    options.driver.habits.makes_no_copy = true;
    cr_assert_eq(kiln_flatten_text(&flat, kiln_text_bytes(text), &options, &sandbox_arena, NULL),
                 KILN_OK);
    return flat;
}

static bool same_key(struct kiln_flat_source a, struct kiln_flat_source b)
{
    return kiln_key_equal(a.keys.at[KILN_POSITIONS_NONE], b.keys.at[KILN_POSITIONS_NONE]);
}

static unsigned copies(struct kiln_flat_source flat, const char *word)
{
    unsigned count = 0;
    for (const char *at = flat.text; (at = strstr(at, word)); at++)
        count++;
    return count;
}

static void expect_refusal(kiln_status wanted, const char *words)
{
    struct kiln_flat_source flat;
    kiln_error *error = NULL;
    cr_expect_eq(flatten_in(&flat, ".", "main.cl", &error), wanted);
    cr_expect(strstr(kiln_error_message(error), words), "%s", kiln_error_message(error));
    kiln_error_free(error);
}

Test(flatten, markers_name_the_users_files_and_lines)
{
    sandbox_write("inc/a.h", "alpha\n");
    const struct kiln_flat_source flat = as_program("one\n#include <a.h>\nthree\n");
    cr_expect_str_eq(flat.text, "#line 1 \"main.cl\" /* kiln */\none\n"
                                "#line 1 \"inc/a.h\" /* kiln */\nalpha\n"
                                "#line 3 \"main.cl\" /* kiln */\nthree\n");
    cr_expect(kiln_key_equal(flat.keys.at[0], kiln_key_of_text("one\nalpha\nthree\n")));
    cr_expect(
        kiln_key_equal(flat.keys.at[1], kiln_key_of_text("one\n#line 1\nalpha\n#line 3\nthree\n")));
    cr_expect(kiln_key_equal(flat.keys.at[2], kiln_key_of_text(flat.text)));
    cr_assert_eq(flat.files.count, 2);
    cr_expect_str_eq(flat.files.items[1].place.name, "inc/a.h");
}

Test(flatten, a_moved_library_keeps_its_keys)
{
    struct kiln_flat_source flat[2];
    const char *roots[] = {"here", "Jörg 测试/my kernels"};
    for (size_t i = 0; i < 2; i++) {
        sandbox_write(FORMAT("%s/main.cl", roots[i]), "#include \"a.h\"\n");
        sandbox_write(FORMAT("%s/inc/a.h", roots[i]), "#pragma once\n__FILE__\n");
        cr_assert_eq(flatten_in(&flat[i], realpath(roots[i], (char[4096]){0}), "main.cl", NULL), 0);
    }
    cr_expect_str_eq(flat[0].text, flat[1].text);
    cr_expect_arr_eq(&flat[0].keys, &flat[1].keys, sizeof flat[0].keys);
}

Test(flatten, names_and_lines_count_only_where_the_source_can_see_them)
{
    cr_expect(same_key(as_file("a.cl", "x\n"), as_file("b.cl", "x\n")));
    cr_expect(same_key(as_file("a.cl", "// __FILE__\n"), as_file("b.cl", "// __FILE__\n")));
    cr_expect(same_key(as_file("a.cl", "__LINE__\n"), as_text("__LINE__\n", NULL)));
    cr_expect(!same_key(as_file("a.cl", "__FILE__\n"), as_file("b.cl", "__FILE__\n")));
    cr_expect(!same_key(as_file("a.cl", "__FI\\\nLE__\n"), as_file("b.cl", "__FI\\\nLE__\n")));
    cr_expect(!same_key(as_file("a.cl", "\u00a0__FILE__\n"), as_file("b.cl", "\u00a0__FILE__\n")));

    sandbox_write("x.h", "x\n");
    sandbox_write("line.h", "__LINE__\n");
    cr_expect(same_key(as_program("one\n#include \"x.h\"\n"), as_program("one\nx\n")));
    cr_expect(!same_key(as_program("one\n#include \"line.h\"\n"), as_program("one\n__LINE__\n")));
}

Test(flatten, recorded_text_keeps_its_key_as_a_file)
{
    static const char *const cases[][2] = {{"x", ""},
                                           {"__LINE__", ""},
                                           {"__FILE__", ""},
                                           {"A", "-DA=__FILE__"},
                                           {"A", "-DA=__LINE__"}};
    for (size_t i = 0; i < KILN_COUNT(cases); i++) {
        struct kiln_build_options options;
        cr_assert_eq(kiln_options_parse(&options, cases[i][1], &sandbox_arena, NULL), KILN_OK);
        const struct kiln_flat_source seen = as_text(cases[i][0], cases[i][1]);
        const struct kiln_flat_source saved = as_program(seen.text);
        cr_expect(kiln_key_equal(kiln_variant_key(&seen.keys, &options),
                                 kiln_variant_key(&saved.keys, &options)),
                  "%s %s", cases[i][0], cases[i][1]);
    }
}

Test(flatten, an_edit_to_a_nested_header_changes_the_key)
{
    sandbox_write("inc/a.h", "#include \"deep/b.h\"\n");
    sandbox_write("inc/deep/b.h", "1\n");
    const struct kiln_flat_source before = as_program("#include <a.h>\n");
    sandbox_write("inc/deep/b.h", "2\n");
    cr_expect(!same_key(before, as_program("#include <a.h>\n")));
}

Test(flatten, a_bom_and_line_ends_change_nothing)
{
    sandbox_write("a.h", "#define A \\\n 1\n");
    const struct kiln_flat_source clean = as_program("#include \"a.h\"\nA\n");
    sandbox_write("a.h", "\xef\xbb\xbf#define A \\\r\n 1");
    cr_expect_str_eq(as_program("\xef\xbb\xbf#include \"a.h\"\r\nA\r").text, clean.text);
}

Test(flatten, includes_are_found_however_they_are_spelled)
{
    static const char *const live[] = {"#include\"a.h\"",
                                       " \t# /**/ include /* \n */ <a.h> // x",
                                       "/* \n */ #include <a.h>",
                                       "#inc\\\nlude <a\\\n.h>",
                                       "%:include <a.h>",
                                       "?\?=include <a.h>",
                                       "'\"' /*\"*/\n#include <a.h>",
                                       "\"/*\"\n#include <.//a.h>",
                                       "// /*\n#include <a.h>"};
    static const char *const inert[] = {"// #include <a.h>",
                                        "/*\n#include <a.h>\n*/",
                                        "// \\\n#include <a.h>",
                                        "// ?\?/\n#include <a.h>",
                                        "\"\\\n#include <a.h>\"",
                                        "x /*\n*/ #include <a.h>",
                                        "#define X \\\n#include <a.h>",
                                        "#included <a.h>"};
    sandbox_write("inc/a.h", "alpha\n");
    for (size_t i = 0; i < KILN_COUNT(live); i++)
        cr_expect_eq(copies(as_program(live[i]), "alpha"), 1, "%s", live[i]);
    for (size_t i = 0; i < KILN_COUNT(inert); i++)
        cr_expect_eq(copies(as_program(inert[i]), "alpha"), 0, "%s", inert[i]);
}

Test(flatten, a_library_searches_beside_the_includer_then_its_folders)
{
    sandbox_write("a.h", "beside\n");
    sandbox_write("inc/a.h", "folder\n");
    cr_expect_eq(copies(as_program("#include \"a.h\"\n"), "beside"), 1);
    cr_expect_eq(copies(as_program("#include <a.h>\n"), "folder"), 1);
    cr_expect_eq(copies(as_file("sub/main.cl", "#include \"a.h\"\n"), "folder"), 1);
}

Test(flatten, text_is_searched_as_drivers_do_or_not_keyed)
{
    sandbox_write("a.h", "working\n");
    sandbox_write("inc/a.h", "folder\n");
    sandbox_write("inc/sub/b.h", "#include \"a.h\"\n");
    const struct kiln_flat_source agreed = as_text("#include \"a.h\"\n", "-I inc");
    cr_expect(copies(agreed, "working") == 1 && !agreed.unkeyable);
    cr_expect_not_null(as_text("#include <a.h>\n", "-I inc").unkeyable);
    cr_expect_not_null(as_text("#include \"sub/b.h\"\n", "-I inc").unkeyable);
    cr_expect_null(as_text("#include <a.h>\n", "-I . -I inc").unkeyable);
    cr_expect_eq(copies(as_text("#include <etc/passwd>\n", "-I \"\""), "#error"), 1);
}

Test(flatten, a_missing_include_becomes_an_error_directive)
{
    const struct kiln_flat_source flat = as_program("#if 0\n#include <no\"ne.h>\n#endif\n");
    cr_expect_eq(copies(flat, "#error \"no\\042ne.h: include file not found\"\n"), 1);
    cr_expect_eq(copies(flat, "#include"), 0);
    cr_expect_null(flat.unkeyable);
}

Test(flatten, a_header_met_under_a_conditional_is_included_again)
{
    sandbox_write("a.h", "#pragma once\nalpha\n");
    cr_expect_eq(copies(as_program("#if X\n#include \"a.h\"\n#endif\n#include \"a.h\"\n"), "alpha"),
                 2);
    cr_expect_eq(copies(as_program("#include \"a.h\"\n#if X\n#include \"a.h\"\n#endif\n"), "alpha"),
                 1);
}

Test(flatten, pragma_once_goes_by_the_file_and_not_by_its_name_or_text)
{
    sandbox_write("a.h", "#pragma once\nalpha\n");
    sandbox_write("copy.h", "#pragma once\nalpha\n");
    cr_assert(!symlink("a.h", "link.h"));
    cr_expect_eq(copies(as_program("#include \"a.h\"\n#include \"link.h\"\n"), "alpha"), 1);
    cr_expect_eq(copies(as_program("#include \"a.h\"\n#include \"copy.h\"\n"), "alpha"), 2);
    cr_expect_eq(copies(as_program("#pragma once\n"), "#pragma"), 0);
}

Test(flatten, guarded_cycles_and_diamonds_stay_small)
{
    static const char *const guards[][2] = {{"#pragma once\n//", ""},
                                            {"#ifndef G@\n#define G", "#endif\n"},
                                            {"#if !defined(G@)\n#define G", "#endif\nafter\n"}};
    for (size_t style = 0; style < KILN_COUNT(guards); style++) {
        for (unsigned i = 0; i < 40; i++) {
            const char *opening = guards[style][0], *hole = strchrnul(opening, '@');
            sandbox_write(FORMAT("%u.h", i),
                          FORMAT("%.*s%s%s%u\n#include \"%u.h\"\n#include \"%u.h\"\nbody\n%s",
                                 (int)(hole - opening), opening, *hole ? FORMAT("%u", i) : "",
                                 *hole ? hole + 1 : "", i, (i + 1) % 40, (i + 1) % 40,
                                 guards[style][1]));
        }
        const unsigned bodies = copies(as_program("#if X\n#include \"0.h\"\n#endif\n"), "body");
        cr_expect(bodies >= 40 && bodies <= 81, "style %zu: %u copies", style, bodies);
    }
}

Test(flatten, what_cannot_be_seen_is_unkeyable)
{
    static const char *const cases[] = {"#include NAME",
                                        "#define HAS(name) __has_include(name)",
                                        "#include_next <a.h>",
                                        "#import <a.h>",
                                        "__DATE__",
                                        "__TI\\\nME__",
                                        "_Pragma(\"once\")",
                                        "#include \"opens.h\"\n#endif",
                                        "#include \"comment.h\"",
                                        "#if 1\n#include \"closes.h\"",
                                        "\u00a0#include \"a.h\"",
                                        "#include\u00a0\"a.h\"",
                                        "R\"(\n#include \"a.h\"\n)\"",
                                        "#line N\n#include \"a.h\"\n__LINE__",
                                        "#if 0\n#include \"a.h\"\n#elif __LINE__ == 4\n#endif"};
    sandbox_write("a.h", "");
    sandbox_write("opens.h", "#if 1\n");
    sandbox_write("closes.h", "#endif\n");
    sandbox_write("comment.h", "/*\n");
    for (size_t i = 0; i < KILN_COUNT(cases); i++)
        cr_expect_not_null(as_program(cases[i]).unkeyable, "%s", cases[i]);
    cr_expect_not_null(as_text("#line N\n#include \"a.h\"\nA\n", "-DA=__LINE__").unkeyable);
    cr_expect_str_eq(as_program("\n__DATE__").unkeyable, "main.cl:2: __DATE__ rules out caching");
    cr_expect_null(
        as_program("/* __DATE__ */ \"__TIME__\" X__DATE__\n#include <größe.h> // é").unkeyable);
}

Test(flatten, a_skipped_line_directive_does_not_reach_the_markers)
{
    sandbox_write("a.h", "");
    const char *text = as_program("#if 0\n#line 7 \"a\\\"\n#endif\n#include \"a.h\"\n").text;
    cr_expect(strstr(text, "#line 5 \"main.cl\""), "%s", text);
    text = as_program("#line 70 \"model.py\"\n#include \"a.h\"\n").text;
    cr_expect(strstr(text, "#line 71 \"model.py\""), "%s", text);
}

Test(flatten, files_that_are_not_text_are_refused)
{
    expect_refusal(KILN_ERROR_NOT_FOUND, "main.cl: no such file");
    sandbox_write_bytes("main.cl", (struct kiln_bytes){(const uint8_t *)"\xff\xfek\0", 4});
    expect_refusal(KILN_ERROR_FORMAT, "UTF-16");
    cr_assert(!mkfifo("pipe.h", 0600));
    sandbox_write("main.cl", "#include \"pipe.h\"\n");
    expect_refusal(KILN_ERROR_IO, "not a regular file");
}

Test(flatten, limits_are_enforced)
{
    sandbox_write("main.cl", "#include \"0.h\"\n");
    for (unsigned i = 0; i <= KILN_MAX_INCLUDE_DEPTH; i++)
        sandbox_write(FORMAT("%u.h", i), FORMAT("#include \"%u.h\"\n", i + 1));
    expect_refusal(KILN_ERROR_LIMIT, "199.h:1: includes are past the limit");

    for (unsigned i = 0; i < 40; i++)
        sandbox_write(FORMAT("%u.h", i),
                      FORMAT("#include \"%u.h\"\n#include \"%u.h\"\n", i + 1, i + 1));
    sandbox_write("40.h", "");
    expect_refusal(KILN_ERROR_LIMIT, "100000 in all");

    char *line = kiln_arena_array(&sandbox_arena, 4097, 1);
    sandbox_write("40.h", memset(line, ' ', 4096));
    expect_refusal(KILN_ERROR_LIMIT, "past the limit of 64 MiB");

    cr_assert(!truncate("main.cl", KILN_MAX_FILE_BYTES + 1));
    expect_refusal(KILN_ERROR_LIMIT, "larger than the limit of 16 MiB");
}
