#include "tests/unit/source_trees.h"

#include "tests/support/sandbox.h"
#include "tests/support/seeded.h"

#define FORMAT(...) kiln_arena_format(&sandbox_arena, __VA_ARGS__)

enum {
    HEADERS = 5,
    FIRST_COMPUTED = 3, /* computed names lead here or further, and come only from before */
    EDIT_SITES = 24,
    MAIN = -1
};

enum guard {
    UNGUARDED,
    ONCE,
    IFNDEF,
    NOT_DEFINED,
    WITH_ELSE,
    WITH_TAIL,
    BOTH,
    GUARD_KINDS
};

enum edit {
    NO_EDIT,
    OTHER_TOKEN,
    BLANK_LINE,
    SHADOWING_FILE,
    ASKED_FILE,
    EDIT_KINDS
};

struct tree {
    uint64_t state;
    unsigned number;
    bool cyclic; /* then every header has a guard, and none is undefined */
    int file;    /* the one being written */
    unsigned tokens;
    enum edit edit;
    unsigned edit_site;
    bool positions; /* it may use __LINE__, which makes its key see more */
    struct kiln_buffer text;
};

static bool chance(struct tree *tree, unsigned one_in)
{
    return !seeded_below(&tree->state, one_in);
}

static void add_include(struct tree *tree)
{
    static const char *const forms[][2] = {{"#include \"", "\""},
                                           {"#include <", ">"},
                                           {" # include\t\"./", "\" // x"},
                                           {"/* a\n */ #include /* b\n */ <", "> /* c\n */"},
                                           {"#inc\\\nlude \"../inc/", "\""},
                                           {"%:include <", ">"},
                                           {"?\?=include \"", "\""}};
    const int first = tree->cyclic ? 0 : tree->file + 1;
    if (first == HEADERS)
        return;
    const unsigned header = (unsigned)first + seeded_below(&tree->state, (size_t)(HEADERS - first));
    const char *const *form = SEEDED_PICK(&tree->state, forms);
    kiln_buffer_format(&tree->text, "%st%u_%u.h%s\n", form[0], tree->number, header, form[1]);
}

static void add_token(struct tree *tree)
{
    const bool edited = tree->tokens % EDIT_SITES == tree->edit_site;
    kiln_buffer_format(&tree->text, "%stoken%u%s\n", edited && tree->edit == BLANK_LINE ? "\n" : "",
                       tree->tokens, edited && tree->edit == OTHER_TOKEN ? "x" : "");
    tree->tokens++;
}

/* NAME and K are what computed includes go by. */
static void add_naming(struct tree *tree)
{
    const unsigned header = FIRST_COMPUTED + seeded_below(&tree->state, HEADERS - FIRST_COMPUTED);
    if (chance(tree, 3))
        kiln_buffer_format(&tree->text, "#undef K\n#define K %u\n", header);
    else if (chance(tree, 2))
        kiln_buffer_format(&tree->text, "#undef NAME\n#define NAME <t%u_%u.h>\n", tree->number,
                           header);
    else
        kiln_buffer_format(&tree->text, "#undef NAME\n#define NAME /**/ \"t%u_%u.h\"\n",
                           tree->number, header);
}

static void add_computed_include(struct tree *tree)
{
    static const char *const operands[] = {"NAME", "SAME(NAME) // x", "TEXT(JOIN(TREE, K).h)",
                                           "ANGLED(JOIN(TREE, K))", "TEXT(FOLDER/JOIN(TREE, K).h)"};
    if (tree->file < FIRST_COMPUTED)
        kiln_buffer_format(&tree->text, "#include %s\n", SEEDED_PICK(&tree->state, operands));
}

/* The lines between are code where the message is reached, and a comment where it is skipped. */
static void add_message(struct tree *tree)
{
    static const char *const messages[] = {"#warning from src/*.in", "#pragma mark see /* this",
                                           "#warning don't // or \"/*", "# warning/*"};
    kiln_buffer_format(&tree->text, "%s\n", SEEDED_PICK(&tree->state, messages));
    add_include(tree);
    kiln_buffer_add_text(&tree->text, "/* the end */\n");
}

static void add_lines(struct tree *tree, unsigned depth);

static void add_conditional(struct tree *tree, unsigned depth)
{
    static const char *const openings[] = {
        "#if 0",
        "#if 1",
        "#ifdef M0",
        "#ifndef M1",
        "#ifndef G2",
        "#if !defined(M2)",
        "#ifdef G3",
        "#if K == 3",
        "#ifdef __DRIVER__",
        "#if __DRIVER__ > K",
        "#ifndef __OPENCL_VERSION__",
        "#if __has_include(<absent.h>)",
        "#if defined(__has_include) && __has_include(\"forced.h\")",
        "#if !__has_include(<stddef.h>)"};
    if (chance(tree, 6))
        kiln_buffer_format(&tree->text, "#if __has_include( \"t%u_asked.h\" )\n", tree->number);
    else
        kiln_buffer_format(&tree->text, "%s\n", SEEDED_PICK(&tree->state, openings));
    add_lines(tree, depth + 1);
    if (chance(tree, 4)) {
        kiln_buffer_add_text(&tree->text, "#elif defined M1\n");
        add_lines(tree, depth + 1);
    }
    if (chance(tree, 3)) {
        kiln_buffer_add_text(&tree->text, "#else\n");
        add_lines(tree, depth + 1);
    }
    kiln_buffer_add_text(&tree->text, "#endif\n");
}

static void add_lines(struct tree *tree, unsigned depth)
{
    static const char *const others[] = {
        "M0 M1 M2",
        "#ifndef __OPENCL_VERSION__\n__DATE__\n#include <stdio.h>\n#include WHATEVER\n#endif",
        "#ifdef __CUDACC__\n#if __has_include(HOST)\n#endif\n#import <absent.h>\n#endif",
        "#include <iso646.h>\nand",
        "#pragma push_macro(\"M0\")\n#undef M0\n#pragma pop_macro(\"M0\")",
        "_Pragma(\"unroll\") __COUNTER__",
        "#\n# /* \n */",
        "(1)",
        "",
        "/*\n#include \"absent.h\"\n#endif\n*/",
        "// \\\n#include \"absent.h\"",
        "\"/*\" '\"' \"\\\"//\"",
        "#if 0\n#include <absent.h>\ndon't\n#endif",
        "spl\\\niced ?\?/\n line",
    };
    static const char *const positions[] = {"__LINE__ __FILE_NAME__", "__LINE__",
                                            "JOIN(__LI, NE__)", "#line 500\n__LINE__"};
    for (unsigned count = 1 + seeded_below(&tree->state, 4); count; count--) {
        const unsigned kind = seeded_below(&tree->state, 17), macro = seeded_below(&tree->state, 3);
        if (kind < 4)
            add_include(tree);
        else if (kind < 7 && depth < 2)
            add_conditional(tree, depth);
        else if (kind == 7)
            kiln_buffer_format(&tree->text, "#undef M%u\n#define M%u m%u\n", macro, macro,
                               tree->tokens++);
        else if (kind == 8 && !tree->cyclic)
            kiln_buffer_format(&tree->text, "#%s %c%u\n", macro ? "undef" : "define",
                               "MG"[tree->tokens % 2], seeded_below(&tree->state, HEADERS));
        else if (kind < 11)
            kiln_buffer_format(&tree->text, "%s\n", SEEDED_PICK(&tree->state, others));
        else if (kind == 11 && tree->positions)
            kiln_buffer_format(&tree->text, "%s\n",
                               positions[seeded_below(&tree->state, 3 + !depth)]);
        else if (kind == 12)
            add_naming(tree);
        else if (kind == 13 && tree->number % 2)
            add_computed_include(tree);
        else if (kind == 14 && chance(tree, depth ? 16 : 4))
            add_message(tree);
        if (!chance(tree, 4))
            add_token(tree);
    }
}

static void add_header(struct tree *tree)
{
    enum guard guard = seeded_below(&tree->state, GUARD_KINDS);
    if (tree->cyclic && guard == UNGUARDED)
        guard = IFNDEF;
    if (guard >= IFNDEF)
        kiln_buffer_format(&tree->text,
                           guard == NOT_DEFINED ? "#if !defined(G%d)\n#define G%d\n"
                                                : "/* */\n#ifndef G%d\n#define G%d\n",
                           tree->file, tree->file);
    if (guard == ONCE || guard == BOTH)
        kiln_buffer_add_text(&tree->text, !tree->cyclic && chance(tree, 4)
                                              ? "#ifdef M0\n#pragma once\n#endif\n"
                                              : "#pragma once\n");
    add_lines(tree, 0);
    if (chance(tree, 30))
        kiln_buffer_format(&tree->text, "#include_next <t%u_next.h>\n", tree->number);
    if (chance(tree, 8))
        kiln_buffer_add_text(&tree->text, "SAME\n"); /* no call, though a ( may follow */
    if (guard >= IFNDEF)
        kiln_buffer_add_text(&tree->text,
                             guard == WITH_ELSE ? "#else\nagain\n#endif\n" : "#endif\n");
    if (guard == WITH_TAIL)
        kiln_buffer_add_text(&tree->text, "tail __LINE__\n");
}

/* Writes the text as some editor would. */
static void save(struct tree *tree, const char *path)
{
    struct kiln_buffer saved = {0};
    kiln_buffer_add_text(&saved, chance(tree, 5) ? "\xef\xbb\xbf" : "");
    const bool crlf = chance(tree, 4);
    const size_t size = tree->text.size - (chance(tree, 4) && tree->text.size);
    for (size_t i = 0; i < size; i++) {
        kiln_buffer_add_text(&saved, crlf && tree->text.data[i] == '\n' ? "\r" : "");
        kiln_buffer_add(&saved, tree->text.data + i, 1);
    }
    sandbox_write_bytes(path, kiln_buffer_bytes(&saved));
    kiln_buffer_release(&saved);
    kiln_buffer_release(&tree->text);
}

static void write_other_files(const struct tree *tree)
{
    sandbox_write("inc/forced.h", "#define M2 forced\n");
    sandbox_write(FORMAT("next/t%u_next.h", tree->number), "next\n");
    if (tree->edit == SHADOWING_FILE)
        sandbox_write(FORMAT("src/t%u_%u.h", tree->number, tree->edit_site % HEADERS), "shadow\n");
    if (tree->edit == ASKED_FILE)
        sandbox_write(FORMAT("%s/t%u_asked.h", tree->edit_site % 2 ? "src" : "next", tree->number),
                      "");
}

const char *source_tree_write(unsigned number, bool edited)
{
    struct tree tree = {.state = number, .number = number, .cyclic = number % 3 == 0};
    tree.positions = chance(&tree, 2);
    tree.edit_site = seeded_below(&tree.state, EDIT_SITES);
    tree.edit = (1 + seeded_below(&tree.state, EDIT_KINDS - 1)) * edited;
    write_other_files(&tree);
    for (tree.file = 0; tree.file < HEADERS; tree.file++) {
        add_header(&tree);
        save(&tree, FORMAT("inc/t%u_%d.h", number, tree.file));
    }
    tree.file = MAIN;
    kiln_buffer_format(&tree.text,
                       "#define TREE t%u_\n#define NAME \"t%u_4.h\"\n" SOURCE_TREE_MACROS, number,
                       number);
    for (unsigned i = 0; i < 3; i++) {
        add_include(&tree);
        add_lines(&tree, 0);
    }
    kiln_buffer_add_text(&tree.text, "@\n");
    const char *path = FORMAT("src/t%u.cl", number);
    save(&tree, path);
    return path;
}
