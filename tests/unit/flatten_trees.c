/* Random trees of headers: flattened, they must preprocess as clang does on the originals. */
#include "cache/source/flatten.h"
#include "tests/support/sandbox.h"
#include "tests/support/seeded.h"

#include <criterion/criterion.h>
#include <ctype.h>

TestSuite(flatten_trees, .init = sandbox_enter, .fini = sandbox_leave);

#define FORMAT(...) kiln_arena_format(&sandbox_arena, __VA_ARGS__)

enum {
    HEADERS = 5,
    BATCH = 100, /* trees for each run of clang */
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

struct tree {
    uint64_t state;
    unsigned number;
    bool cyclic; /* then every header has a guard, and none is undefined */
    int file;    /* the one being written */
    unsigned tokens;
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

static void add_lines(struct tree *tree, unsigned depth);

static void add_conditional(struct tree *tree, unsigned depth)
{
    static const char *const openings[] = {
        "#if 0", "#if 1", "#ifdef M0", "#ifndef M1", "#ifndef G2", "#if !defined(M2)", "#ifdef G3"};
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
        "__LINE__ __FILE_NAME__",
        "__LINE__",
        "",
        "/*\n#include \"absent.h\"\n#endif\n*/",
        "// \\\n#include \"absent.h\"",
        "\"/*\" '\"' \"\\\"//\"",
        "#if 0\n#include <absent.h>\ndon't\n#endif",
        "spl\\\niced ?\?/\n line",
    };
    for (unsigned count = 1 + seeded_below(&tree->state, 4); count; count--) {
        const unsigned kind = seeded_below(&tree->state, 12), macro = seeded_below(&tree->state, 3);
        if (kind < 4)
            add_include(tree);
        else if (kind < 6 && depth < 2)
            add_conditional(tree, depth);
        else if (kind == 6)
            kiln_buffer_format(&tree->text, "#undef M%u\n#define M%u m%u\n", macro, macro,
                               tree->tokens++);
        else if (kind == 7 && !tree->cyclic)
            kiln_buffer_format(&tree->text, "#%s %c%u\n", macro ? "undef" : "define",
                               "MG"[tree->tokens % 2], seeded_below(&tree->state, HEADERS));
        else if (kind < 10)
            kiln_buffer_format(&tree->text, "%s\n", SEEDED_PICK(&tree->state, others));
        kiln_buffer_format(&tree->text, "token%u\n", tree->tokens++);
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
    const size_t size = tree->text.size - chance(tree, 4);
    for (size_t i = 0; i < size; i++) {
        kiln_buffer_add_text(&saved, crlf && tree->text.data[i] == '\n' ? "\r" : "");
        kiln_buffer_add(&saved, tree->text.data + i, 1);
    }
    sandbox_write_bytes(path, kiln_buffer_bytes(&saved));
    kiln_buffer_release(&saved);
    kiln_buffer_release(&tree->text);
}

static const char *write_tree(unsigned number)
{
    struct tree tree = {.state = number, .number = number, .cyclic = number % 3 == 0};
    for (tree.file = 0; tree.file < HEADERS; tree.file++) {
        add_header(&tree);
        save(&tree, FORMAT("inc/t%u_%d.h", number, tree.file));
    }
    tree.file = MAIN;
    kiln_buffer_format(&tree.text, "@ tree %u\n", number);
    for (unsigned i = 0; i < 3; i++) {
        add_include(&tree);
        add_lines(&tree, 0);
    }
    const char *path = FORMAT("src/t%u.cl", number);
    save(&tree, path);
    return path;
}

static struct kiln_flat_source flatten(const char *path)
{
    struct kiln_place folder = {"inc", "inc"};
    const struct kiln_flatten_input input = {.file = {path, path}, .folders = {&folder, 1}};
    struct kiln_flat_source flat;
    cr_assert_eq(kiln_flatten(&flat, &input, &sandbox_arena, NULL), KILN_OK, "%s", path);
    cr_assert_null(flat.unkeyable, "%s", flat.unkeyable);
    return flat;
}

/* The tokens of all the files, one space apart. */
static char *preprocess(const char *const *paths, const char *folder)
{
    const char *command[BATCH + 10] = {"clang", "-cc1", "-E", "-P", "-w", "-xcl", "-I", folder};
    memcpy(command + 8, paths, BATCH * sizeof *paths);
    const char *output = sandbox_run(command);
    char *tokens = kiln_arena_array(&sandbox_arena, strlen(output) + 1, 1), *end = tokens;
    for (; *output; output++)
        if (!isspace((unsigned char)*output))
            *end++ = *output;
        else if (end > tokens && end[-1] != ' ')
            *end++ = ' ';
    return tokens;
}

Test(flatten_trees, tokens_match_clang_and_flattening_again_changes_nothing)
{
    for (unsigned batch = 0; batch < seeded_rounds(3); batch++) {
        const char *originals[BATCH], *flattened[BATCH];
        for (unsigned i = 0; i < BATCH; i++) {
            originals[i] = write_tree(batch * BATCH + i);
            const struct kiln_flat_source flat = flatten(originals[i]);
            sandbox_write(flattened[i] = FORMAT("flat/%u.cl", i), flat.text);
            const struct kiln_flat_source again = flatten(flattened[i]);
            cr_assert(!strcmp(again.text, flat.text) &&
                          !memcmp(&again.keys, &flat.keys, sizeof flat.keys),
                      "%s", originals[i]);
        }
        char *wanted = preprocess(originals, "inc"), *got = preprocess(flattened, "nowhere");
        for (unsigned i = 0; i < BATCH; i++) {
            const char *a = strtok_r(wanted, "@", &wanted), *b = strtok_r(got, "@", &got);
            cr_assert(a && b && !strcmp(a, b), "clang gives\n%s\nand flattened\n%s", a, b);
        }
        sandbox_leave();
        sandbox_enter();
    }
}
