/* What clang refuses must not get a key by flattening, and what it takes must keep one. */
#include "cache/source/flatten.h"
#include "tests/support/sandbox.h"

#include <criterion/criterion.h>

TestSuite(flatten_objections, .init = sandbox_enter, .fini = sandbox_leave);

#define FORMAT(...) kiln_arena_format(&sandbox_arena, __VA_ARGS__)

#define INCLUDE "#include \"a.h\"\n"
#define SAME "#define SAME(x) x\n"
#define TYPO "#ifndef VECTOR_H\n#define VECTORS_H\n#endif\n"

struct sample {
    const char *options, *program, *header;
};

static bool clang_takes(const char *options)
{
    sandbox_run((const char *[]){"clang", "--version", NULL});
    const char *command =
        FORMAT("clang -cc1 -fsyntax-only -xcl %s main.cl 2>log && echo yes", options);
    return *sandbox_run((const char *[]){"sh", "-c", FORMAT("%s; true", command), NULL});
}

/* Both as a library's file and as a running program's text. */
static void expect_key(bool keyed, const struct sample *sample)
{
    sandbox_write("main.cl", sample->program);
    sandbox_write("a.h", sample->header);
    cr_assert_eq(clang_takes(sample->options), keyed, "clang disagrees on\n%s", sample->program);
    struct kiln_build_options options;
    cr_assert(!kiln_options_parse(&options, sample->options, &sandbox_arena, NULL));
    const struct kiln_flatten_input input = {
        .file = {"main.cl", "main.cl"}, .options = options.normal, .build = &options};
    struct kiln_flat_source file, text;
    cr_assert(!kiln_flatten(&file, &input, &sandbox_arena, NULL));
    cr_assert(!kiln_flatten_text(&text, kiln_text_bytes(sample->program), &options, &sandbox_arena,
                                 NULL));
    cr_expect(!file.unkeyable == keyed && !text.unkeyable == keyed, "%s\n%s\n%s", file.unkeyable,
              sample->program, sample->header);
}

Test(flatten_objections, what_clang_refuses_has_no_key)
{
    static const struct sample samples[] = {
        {"-Werror", "#include \"a.h\" junk\n", ""},
        {"-pedantic-errors", "#define N \"a.h\" ;\n#include N\n", ""},
        {"", "#pragma clang diagnostic error \"-Wextra-tokens\"\n#include \"a.h\",\n", ""},
        {"", "_Pragma(\"GCC diagnostic error \\\"-Wheader-guard\\\"\")\n" INCLUDE, TYPO},
        {"-Werror", "#include \"a.h\" /* in /* a comment */\n", ""},
        {"-Werror", "#include \\ \n\"a.h\"\n", ""},
        {"-Werror", INCLUDE, "#if !defined(VECTOR_H)\n#define VECTOR_HH\nint f(void);\n#endif\n"},
        {"-Werror", TYPO, ""},
        {"-Werror", "#pragma once\n", ""},
        {"-Werror", INCLUDE "#pragma pack()\n", "#pragma pack(2)\n"},
        {"-Werror", "#pragma pack(push, 4)\n" INCLUDE, "#pragma pack(pop)\n"},
        {"-Werror", INCLUDE "#pragma pack(pop)\n", "_Pragma(\"pack(push, 1)\")\n"},
        {"", "#pragma clang assume_nonnull begin\n" INCLUDE "#pragma clang assume_nonnull end\n",
         ""},
        {"", "#if __has_include(\"a.h\" \"b.h\")\n#endif\n", ""},
        {"", SAME "SAME(int f(void);\nint g(void);\n" INCLUDE ")\n", ""},
        {"", SAME "#define OPEN SAME(\nOPEN\n" INCLUDE ")\n", ""},
        {"", SAME "SAME\n(\n" INCLUDE ")\n", ""},
        {"", SAME "#define ALIAS SAME\nconstant int x = (1 + ALIAS((\n" INCLUDE ")));\n", "2\n"},
        {"", SAME "#define PICK(x) x\nconstant int x = PICK(SAME)(')' +\n" INCLUDE ");\n", "2\n"},
        {"", SAME "constant int x = (1\n) + SAME(\n" INCLUDE ");\n", "2\n"},
        {"", SAME "#ifdef cl_khr_fp64\nSAME(double\n#else\nSAME(float\n#endif\n" INCLUDE ");\n",
         "f(void)\n"},
        {"", SAME "SAME(\n#if 0\n)\n#endif\n" INCLUDE ")\n", ""},
    };
    for (size_t i = 0; i < KILN_COUNT(samples); i++)
        expect_key(false, &samples[i]);
}

Test(flatten_objections, what_only_resembles_that_keeps_its_key)
{
    static const struct sample samples[] = {
        {"", "#include \"a.h\";\n#pragma pack(pop)\n", "#pragma pack(push, 1)\n"},
        {"", INCLUDE, TYPO},
        {"-Werror -DVECTOR_H", INCLUDE, TYPO},
        {"-Werror", INCLUDE, "#ifndef NO_DOUBLES\n#define REAL double\n#endif\n"},
        {"-Werror", "#include \"a.h\" /* a */ // b /* c\n", ""},
        {"-Werror", "#if 0\n#include \"a.h\";\n#endif\n", TYPO},
        {"-Werror", INCLUDE, "#pragma pack(push)\n#pragma pack(1)\n#pragma pack(pop)\n"},
        {"-Werror", INCLUDE, "#pragma pack(1)\n#pragma pack()\n"},
        {"", "#define NAME k\nkernel void NAME(\n" INCLUDE ") {}\n", "global int *out\n"},
        {"", SAME "kernel void SAME(k)(\n" INCLUDE ") {}\n", "global int *out\n"},
        {"", SAME "constant int x = SAME(1 /* ( */\n+ '(') + (int)(\n" INCLUDE ");\n", "2\n"},
        {"", SAME INCLUDE ")\n", "SAME(int f(void);\n"},
        {"", SAME "#define OPEN SAME(\nOPEN)\n" INCLUDE, ""},
        {"", SAME "#if 0\nSAME(\n#endif\n" INCLUDE, ""},
        {"", SAME "#ifdef A\nSAME(\n#endif\n#ifdef A\n)\n#endif\n" INCLUDE, ""},
    };
    for (size_t i = 0; i < KILN_COUNT(samples); i++)
        expect_key(true, &samples[i]);
}

Test(flatten_objections, a_last_nul_is_no_fault_until_warnings_are)
{
    sandbox_write("main.cl", INCLUDE);
    sandbox_write_bytes("a.h", (struct kiln_bytes){(const uint8_t *)"int f(void);\n", 14});
    for (const char *const *option = (const char *[]){"", "-Werror", NULL}; *option; option++) {
        struct kiln_build_options options;
        struct kiln_flat_source flat;
        cr_assert(!kiln_options_parse(&options, *option, &sandbox_arena, NULL));
        cr_assert(
            !kiln_flatten_text(&flat, kiln_text_bytes(INCLUDE), &options, &sandbox_arena, NULL));
        cr_expect_eq(!flat.unkeyable, clang_takes(*option));
        cr_expect_eq(!flat.unkeyable, !**option);
    }
}
