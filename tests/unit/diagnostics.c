/* Logs as drivers write them, and the places that the lines of a flattened text came from. */
#include "compiler/diagnostics/line_map.h"
#include "compiler/diagnostics/parse.h"

#include <criterion/criterion.h>

static struct kiln_arena arena;

static void release(void)
{
    kiln_arena_release(&arena);
}

TestSuite(diagnostics, .fini = release);

static void describe(struct kiln_buffer *out, struct diagnostics all)
{
    KILN_EACH (const struct diagnostic, found, all) {
        kiln_buffer_format(out, "%c|%s|%lu|%lu|%s|%s\n", "NWE"[found->severity],
                           found -> at.file ? found->at.file : "", found->at.line, found->at.column,
                           found->message, found->option ? found->option : "");
        describe(out, found->notes);
    }
}

static void parses_as(const char *log, const char *diagnostics, const char *rest)
{
    const struct parsed_log parsed = log_parse(log, &arena);
    struct kiln_buffer out = {0};
    describe(&out, parsed.diagnostics);
    cr_expect_str_eq((const char *)keep_buffer(&out, &arena).data, diagnostics);
    cr_expect_str_eq(parsed.rest, rest);
}

Test(diagnostics, pocl_puts_the_severity_first)
{
    parses_as("error: my k.cl:5:2: a: b\n"
              "warning: my k.cl:3:9 <Spelling=inc/é h.h:1:21>: division by zero is undefined\n"
              "Error(s) while linking: \nCannot find symbol g in kernel library\n"
              "Device cpu-haswell-AMD EPYC failed to build the program\n",
              "E|my k.cl|5|2|a: b|\nW|my k.cl|3|9|division by zero is undefined|\n"
              "N|inc/é h.h|1|21|expanded from here|\n",
              "Error(s) while linking:\nCannot find symbol g in kernel library");
}

Test(diagnostics, mesa_names_the_option)
{
    parses_as("In file included from <built-in>:351:\n"
              "<command line>:4:9: warning: 'Q' macro redefined [-Wmacro-redefined]\n"
              "<command line>:3:9: note: previous definition is here\n"
              "h.h:2:2: warning: a[0] [-W#warnings]\n"
              "k.cl:3:15: fatal error: no b[1]\n"
              "Error executing LLVM compilation action.\n",
              "W|<command line>|4|9|'Q' macro redefined|-Wmacro-redefined\n"
              "N|<command line>|3|9|previous definition is here|\n"
              "W|h.h|2|2|a[0]|-W#warnings\nE|k.cl|3|15|no b[1]|\n",
              "");
}

Test(diagnostics, intels_cpu_runtime_quotes_with_a_gutter_and_reports_progress)
{
    parses_as("Compilation started\n3:2:42: warning: equality comparison result unused\n"
              "    2 | int f(int a) { a == 1; }\n      |                ~~^~~~\n"
              "3:2:18: note: use '='\n    2 | int f(int a) { a == 1; }\n      |      ^~\n"
              "      |      =\nCompilation done\nLinking started\nLinking done\n"
              "remark: <unknown>:0:0: 7 instructions in function\nKernel \"k\" was not vectorized",
              "W|3|2|42|equality comparison result unused|\nN|3|2|18|use '='|\n",
              "Kernel \"k\" was not vectorized");
}

Test(diagnostics, a_quoted_line_is_no_message)
{
    parses_as("a:b.cl:1:2: warning: unused\r\nprintf(\"x.c:1:2: error: y\");\r\n ^~~\r\n   =\r\n"
              "1 warning generated.\r\n",
              "W|a:b.cl|1|2|unused|\n", "");
}

Test(diagnostics, back_ends_give_no_place)
{
    parses_as("ptxas info    : Used 10 registers\n"
              "ptxas warning : Stack size for entry function 'k' cannot be statically determined\n"
              "ptxas fatal   : Unresolved extern function 'g'\n"
              "ptxas application ptx input, line 9; error   : Call has wrong number of parameters\n"
              "error: undefined reference to `g'\n",
              "W||0|0|Stack size for entry function 'k' cannot be statically determined|\n"
              "E||0|0|Unresolved extern function 'g'|\nE||0|0|undefined reference to `g'|\n",
              "ptxas application ptx input, line 9; error   : Call has wrong number of parameters");
}

Test(diagnostics, noise_is_no_warning)
{
    cr_expect_not(log_has_messages(
        "(): Warning: Function k is a kernel, so overriding noinline attribute.\n"
        "warning: [RetryManager] Start recompilation of the kernel\nin kernel: 'k'\n"
        "warning: in kernel 'k': [RetryManager] Start recompilation of the kernel\n"
        "warning: argument unused during compilation: '-I .'\n1 warning generated.\n"
        "Parsing SPIR-V from OpenCL C 101000 source file "));
    parses_as("(): Warning: Function k is a kernel, so overriding noinline attribute. The function "
              "may be inlined when called.\n",
              "", "");
    cr_expect_not(log_has_messages(NULL));
    cr_expect(log_has_messages("<kernel>:1:1: warning: x"));
}

Test(diagnostics, a_system_header_is_spared_its_warnings)
{
    parses_as("s.h:2:13: warning: #pragma system_header ignored in main file\n"
              "s.h:3:1: warning: a\ns.h:3:1: note: b\ns.h:4:1: error: c\nk.cl:3:1: warning: d\n",
              "E|s.h|4|1|c|\nW|k.cl|3|1|d|\n", "");
}

/* ---- The line map ----------------------------------------------------------------------------*/

#define AT(line, name) "#line " #line " \"" name "\" /* kiln */\n"

/* For each copy of the line: its text, and where it was included from, outwards. */
static const char *copies_of(const char *text, const char *options, const char *file,
                             unsigned long line)
{
    const struct line_map copies = line_map_find(line_map_make(text, options, &arena),
                                                 (struct position){file, line, 0}, &arena);
    struct kiln_buffer out = {0};
    KILN_EACH (const struct line_run, run, copies) {
        const char *start = text_line(run->text, line - run->line + 1);
        kiln_buffer_add(&out, start, strcspn(start, "\n"));
        for (const struct inclusion *in = run->inclusion; in->outer; in = in->outer)
            kiln_buffer_format(&out, " %s:%lu", in->at.file, in->at.line);
        kiln_buffer_add_text(&out, ";");
    }
    return (const char *)keep_buffer(&out, &arena).data;
}

// clang-format off
Test(diagnostics, the_options_say_which_copy_of_a_header_was_compiled)
{
    const char *text =
        AT(1, "k") "#define TWO 2\n#if N == TWO\n"
        AT(1, "a") "\n" AT(1, "h") "x\n" AT(3, "a")
        AT(4, "k") "#else\n" AT(5, "k") AT(1, "h") "x\n" AT(6, "k") "#endif\n";
    cr_expect_str_eq(copies_of(text, "-DN=2", "h", 1), "x a:2 k:3;");
    cr_expect_str_eq(copies_of(text, "-DN=3", "h", 1), "x k:5;");
    cr_expect_str_eq(copies_of(text, NULL, "h", 1), "x a:2 k:3;x k:5;");
}

Test(diagnostics, lines_that_kiln_adds_shift_nothing)
{
    const char *text =
        AT(1, "k") AT(1, "forced") "f\n" AT(1, "k")
        AT(1, "once") "#ifndef KILN_ONCE_1\n" AT(1, "once") "#define KILN_ONCE_1\n"
        AT(2, "once") "o\n#endif\n"
        AT(2, "k") "#ifndef KILN_ONCE_1\n#error \"once\"\n#endif\n"
        AT(3, "k") "three\n#if A\n" AT(1, "a") "a\n#elif B\n" AT(1, "b\\077") "b\n#endif\n"
        AT(5, "k") "five";
    cr_expect_str_eq(copies_of(text, NULL, "forced", 1), "f k:0;");
    cr_expect_str_eq(copies_of(text, NULL, "once", 2), "o k:1;");
    cr_expect_str_eq(copies_of(text, NULL, "k", 3), "three;");
    cr_expect_str_eq(copies_of(text, NULL, "b?", 1), "b k:4;");
    cr_expect_str_eq(copies_of(text, NULL, "k", 5), "five;");
}

Test(diagnostics, a_file_may_include_itself_or_take_another_name)
{
    const char *text =
        AT(1, "k") "/*\n#line 9\n*/\n" AT(1, "k") "inner\n" AT(5, "k")
        "#line 70 \"made.y\"\n" AT(1, "h") "h\n" AT(71, "made.y") "last\n";
    cr_expect_str_eq(copies_of(text, NULL, "k", 1), "/*;inner k:4;");
    cr_expect_str_eq(copies_of(text, NULL, "h", 1), "h made.y:70;");
    cr_expect_str_eq(copies_of(text, NULL, "made.y", 71), "last;");
    cr_expect_eq(line_map_at(line_map_make(text, NULL, &arena), 12)->line, 71);
}
// clang-format on
