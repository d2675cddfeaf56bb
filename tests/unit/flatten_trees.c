/* Random programs: flattened, they must preprocess as clang does on the originals. */
#include "cache/source/flatten.h"
#include "cache/source/prepare.h"
#include "tests/support/sandbox.h"
#include "tests/support/seeded.h"
#include "tests/unit/source_trees.h"

#include <criterion/criterion.h>
#include <ctype.h>

TestSuite(flatten_trees, .init = sandbox_enter, .fini = sandbox_leave);

#define FORMAT(...) kiln_arena_format(&sandbox_arena, __VA_ARGS__)

enum {
    BATCH = 50, /* programs for each run of clang */
    MOST_WORDS = 20
};

/* Programs that are built alike. Each ends with the token `@`. */
struct batch {
    unsigned number;
    const char *options;
    const char *driver; /* a macro that clang has, and Kiln knows nothing of */
    const char *paths[BATCH];
    struct kiln_flat_source flat[BATCH];
    const char *tokens[BATCH];
};

static void preprocess(const char **tokens, const char *const *paths, const char *options,
                       const char *driver)
{
    const char *command[MOST_WORDS + BATCH] = {"clang"};
    const char **end = command + 1;
    char *words =
        FORMAT("-cc1 -E -P -w -xcl -D__OPENCL_VERSION__=120 -isystem own %s %s", driver, options);
    while ((*end = strtok_r(words, " ", &words)))
        end++;
    memcpy(end, paths, BATCH * sizeof *paths);
    sandbox_write("own/iso646.h", "#define and &&\n");
    sandbox_write("own/stddef.h", "");

    const char *output = sandbox_run(command);
    char *spaced = kiln_arena_array(&sandbox_arena, strlen(output) + 1, 1), *at = spaced;
    for (; *output; output++)
        if (!isspace((unsigned char)*output))
            *at++ = *output;
        else if (at > spaced && at[-1] != ' ')
            *at++ = ' ';
    for (unsigned i = 0; i < BATCH; i++) {
        tokens[i] = strsep(&spaced, "@");
        cr_assert_not_null(spaced, "%s has no end", paths[i]);
        tokens[i] += strspn(tokens[i], " ");
    }
}

static struct kiln_flat_source flatten(const char *path, const char *option_text,
                                       const struct kiln_stand_in *stand_in)
{
    struct kiln_place folders[] = {{"inc", "inc"}, {"next", "next"}};
    struct kiln_build_options options;
    struct kiln_flatten_input input = {
        .file = {path, path}, .folders = {folders, 2}, .build = &options, .stand_in = stand_in};
    cr_assert(kiln_options_take_forced(&input.forced, &option_text, &sandbox_arena));
    cr_assert_eq(kiln_options_parse(&options, option_text, &sandbox_arena, NULL), KILN_OK);
    input.options = options.normal;
    struct kiln_flat_source flat;
    cr_assert_eq(kiln_flatten(&flat, &input, &sandbox_arena, NULL), KILN_OK, "%s", path);
    return flat;
}

/* Every text that has a key must build, with no file, to the batch's tokens. Returns how many. */
static unsigned check_flattened(const struct batch *batch)
{
    const char *paths[BATCH], *got[BATCH];
    unsigned keyed = 0;
    for (unsigned i = 0; i < BATCH; i++) {
        const char *text = batch->flat[i].unkeyable ? "@\n" : batch->flat[i].text;
        sandbox_write(paths[i] = FORMAT("flat/%u.cl", batch->number * BATCH + i), text);
        const struct kiln_flat_source again = flatten(paths[i], batch->options, NULL);
        cr_assert(batch->flat[i].unkeyable ||
                      (!again.unkeyable && !strcmp(again.text, text) &&
                       !memcmp(&again.keys, &batch->flat[i].keys, sizeof again.keys)),
                  "flattening again changes %s: %s", batch->paths[i], again.unkeyable);
        sandbox_write(paths[i], kiln_source_for_driver(kiln_text_bytes(text), batch->options,
                                                       &sandbox_arena));
    }
    preprocess(got, paths, batch->options, batch->driver);
    for (unsigned i = 0; i < BATCH; i++) {
        keyed += !batch->flat[i].unkeyable;
        cr_assert(batch->flat[i].unkeyable || !strcmp(got[i], batch->tokens[i]),
                  "%s gives\n%s\nand flattened\n%s", batch->paths[i], batch->tokens[i], got[i]);
    }
    return keyed;
}

static struct batch *new_batch(unsigned number)
{
    static const char *const drivers[] = {"-U__DRIVER__", "-D__DRIVER__=1", "-D__DRIVER__=9"};
    sandbox_leave();
    sandbox_enter();
    struct batch *batch = kiln_arena_array(&sandbox_arena, 1, sizeof *batch);
    batch->number = number;
    batch->options = FORMAT("-DK=%u -DFOLDER=../inc%s", 3 + number % 2, number % 5 ? "" : " -DM1");
    batch->driver = drivers[number % KILN_COUNT(drivers)];
    return batch;
}

/* ---- Trees of headers ------------------------------------------------------------------------*/

static unsigned check_trees(struct batch *batch, bool edited)
{
    const char *options = FORMAT("-Iinc -Inext %s%s", batch->options,
                                 batch->number % 4 == 1 ? " -include forced.h" : "");
    for (unsigned i = 0; i < BATCH; i++) {
        batch->paths[i] = source_tree_write(batch->number * BATCH + i, edited);
        batch->flat[i] = flatten(batch->paths[i], options, NULL);
    }
    preprocess(batch->tokens, batch->paths, options, batch->driver);
    return check_flattened(batch);
}

Test(flatten_trees, tokens_match_clang_and_an_edit_that_changes_them_changes_the_key)
{
    const unsigned batches = seeded_rounds(4);
    unsigned keyed = 0, changed = 0;
    for (unsigned number = 0; number < batches; number++) {
        struct batch *after = new_batch(number);
        keyed += check_trees(after, false);
        const struct batch before = *after;
        check_trees(after, true);
        for (unsigned i = 0; i < BATCH; i++) {
            const struct kiln_flat_source *a = &before.flat[i], *b = &after->flat[i];
            if (a->unkeyable || b->unkeyable || !strcmp(before.tokens[i], after->tokens[i]))
                continue;
            changed++;
            cr_assert(
                !kiln_key_equal(a->keys.at[KILN_POSITIONS_NONE], b->keys.at[KILN_POSITIONS_NONE]),
                "%s keeps its key", after->paths[i]);
        }
    }
    cr_log_info("%u trees, %u keyed, %u changed by the edit", batches * BATCH, keyed, changed);
    cr_expect(keyed > batches * BATCH * 2 / 3 && changed > keyed / 5, "%u, %u", keyed, changed);
}

/* ---- Headers with many paths to them ---------------------------------------------------------*/

/* Each of `count` headers includes the three before it, under a condition. Returns their size. */
static size_t write_ladder(unsigned number, unsigned count)
{
    static const char *const guards[] = {"H", "__H", "ONCE", "OUTSIDE"};
    static const char *const conditions[] = {"#ifndef %s\n",
                                             "#if !defined(%s)\n",
                                             "#if K > 2 /* %s */\n",
                                             "#ifdef M1 /* %s */\n",
                                             "#if __DRIVER__ /* %s */\n",
                                             "#if __OPENCL_VERSION__ >= 120 /* %s */\n"};
    const char *guard = guards[number % KILN_COUNT(guards)];
    const bool once = !strcmp(guard, "ONCE"), outside = !strcmp(guard, "OUTSIDE");
    const char *condition = conditions[outside ? 0 : number / 4 % KILN_COUNT(conditions)];
    const char *test = strstr(condition, "%s");
    size_t size = 0;
    for (unsigned i = 0; i < count; i++) {
        struct kiln_buffer text = {0};
        if (once)
            kiln_buffer_add_text(&text, "#pragma once\n");
        else if (!outside)
            kiln_buffer_format(&text, "#ifndef %s%u\n", guard, i);
        kiln_buffer_format(&text, "#define %s%u\n", guard, i);
        for (unsigned j = i; j-- > 0 && j + 3 >= i;)
            kiln_buffer_format(&text, "%.*s%s%u%s#include \"%u.h\"\n#endif\n",
                               (int)(test - condition), condition, guard, j, test + 2, j);
        kiln_buffer_format(&text, "token%u /* %2000s */\n%s", i, "",
                           once || outside ? "" : "#endif\n");
        sandbox_write(FORMAT("ladder%u/%u.h", number, i), kiln_buffer_text(&text));
        size += text.size;
        kiln_buffer_release(&text);
    }
    return size;
}

Test(flatten_trees, the_text_grows_with_the_files_and_not_with_the_paths_to_them)
{
    for (unsigned number = 0; number < 2; number++) {
        struct batch *batch = new_batch(number);
        for (unsigned i = 0; i < BATCH; i++) {
            const unsigned count = i < 24 ? 30 + 20 * number : 4;
            const size_t size = write_ladder(i, count);
            sandbox_write(batch->paths[i] = FORMAT("ladder%u/main.cl", i),
                          FORMAT("#include \"%u.h\"\n@\n", count - 1));
            batch->flat[i] = flatten(batch->paths[i], batch->options, NULL);
            cr_assert(!batch->flat[i].unkeyable, "%s", batch->flat[i].unkeyable);
            cr_assert_lt(strlen(batch->flat[i].text), 6 * size, "%s", batch->paths[i]);
        }
        preprocess(batch->tokens, batch->paths, batch->options, batch->driver);
        check_flattened(batch);
    }
}

/* Stored binaries are found by this key. */
Test(flatten_trees, a_few_repeats_keep_the_key_that_they_always_had)
{
    write_ladder(0, 10);
    sandbox_write("main.cl", "#include \"ladder0/9.h\"\n");
    const struct kiln_flat_source flat = flatten("main.cl", "", NULL);
    cr_expect_str_eq(kiln_key_to_text(flat.keys.at[KILN_POSITIONS_NONE]).text,
                     "936232d4143735c132aad37319185c55");
}

/* ---- Conditions ------------------------------------------------------------------------------*/

static const char *random_condition(uint64_t *state, unsigned depth)
{
    static const char *const operands[] = {"0",
                                           "1",
                                           "2",
                                           "010",
                                           "0x7fffffffffffffff",
                                           "3u",
                                           "1UL",
                                           "'a'",
                                           "K",
                                           "SUM",
                                           "ABSENT",
                                           "SELF",
                                           "defined K",
                                           "defined(ABSENT)",
                                           "defined __DRIVER__",
                                           "__DRIVER__",
                                           "SAME(K)",
                                           "JOIN(1, K)",
                                           "JOIN(S, UM)",
                                           "__OPENCL_VERSION__",
                                           "true"};
    static const char *const operators[] = {
        "||", "&&", "|", "^", "&", "==", "!=", "<", ">", "<=", ">=", "+", "-", "*"};
    static const char *const tails[] = {"/ 3", "% 3", "<< 2", ">> 1", "<< 62"};
    if (!depth)
        return SEEDED_PICK(state, operands);
    const char *left = random_condition(state, depth - 1);
    const char *right = random_condition(state, seeded_below(state, depth));
    switch (seeded_below(state, 8)) {
    case 0:
        return FORMAT("%c (%s)", "!~-+"[seeded_below(state, 4)], left);
    case 1:
        return FORMAT("(%s %s)", left, SEEDED_PICK(state, tails));
    case 2:
        return FORMAT("%s ? %s : %s", right, left, SEEDED_PICK(state, operands));
    case 3:
        return FORMAT("(%s)", left);
    default:
        return FORMAT("%s %s %s", left, SEEDED_PICK(state, operators), right);
    }
}

Test(flatten_trees, a_branch_that_is_left_out_is_dead_to_clang)
{
    const unsigned batches = seeded_rounds(6);
    unsigned keyed = 0;
    for (unsigned number = 0; number < batches; number++) {
        struct batch *batch = new_batch(number);
        uint64_t state = number;
        for (unsigned i = 0; i < BATCH; i++) {
            const char *condition = random_condition(&state, 1 + i % 4);
            sandbox_write(batch->paths[i] = FORMAT("%u.cl", i),
                          FORMAT(SOURCE_TREE_MACROS "#define SUM 1 + 2\n#define SELF SELF\n"
                                                    "#if %s\n%s__DATE__\n#endif\n\"%s\" @\n",
                                 condition, i % 2 ? "#else\n" : "", condition));
            batch->flat[i] = flatten(batch->paths[i], batch->options, NULL);
        }
        preprocess(batch->tokens, batch->paths, batch->options, batch->driver);
        keyed += check_flattened(batch);
    }
    cr_log_info("%u conditions, %u decided as dead", batches * BATCH, keyed);
    cr_expect_gt(keyed, batches * BATCH / 8);
}

/* ---- Computed names --------------------------------------------------------------------------*/

static const char *random_word(uint64_t *state, unsigned depth)
{
    static const char *const words[] = {"a",    "b",    "W",    "W3",   "W4", "K",
                                        "SELF", "NONE", "PING", "SAME", ""};
    static const char *const calls[] = {"JOIN", "JOIN", "FIRST", "REST", "CALLED"};
    const char *word = SEEDED_PICK(state, words);
    if (!depth)
        return word;
    const char *inner = random_word(state, depth - 1);
    switch (seeded_below(state, 6)) {
    case 0:
        return FORMAT("SAME (%s)", inner);
    case 1:
        return FORMAT("APPLY(SAME,%s)", inner);
    case 2:
        return FORMAT("PASTE(%s, %s)", word, SEEDED_PICK(state, words));
    default:
        return FORMAT("%s(%s,%s)", SEEDED_PICK(state, calls), inner,
                      random_word(state, seeded_below(state, depth)));
    }
}

/* Every header exists, and holds its own name as a string. */
static kiln_status read_own_name(struct kiln_bytes *out, const struct kiln_stand_in *self,
                                 const char *name, kiln_error **error)
{
    (void)self, (void)error;
    *out = kiln_text_bytes(FORMAT("\"%s\"\n", name));
    return KILN_OK;
}

Test(flatten_trees, a_computed_name_is_the_one_that_clang_gives)
{
    static const char macros[] = SOURCE_TREE_MACROS
        "#define SELF SELF\n#define NONE\n#define PING PONG\n#define PONG PING\n#define W4 W3\n"
        "#define FIRST(x, ...) x\n#define REST(x, ...) __VA_ARGS__\n#define APPLY(f, x) f(x)\n"
        "#define CALLED JOIN\n#if __DRIVER__ > 5\n#define W3 c\n#elif __DRIVER__\n#define W3 "
        "K\n#endif\n";
    const unsigned batches = seeded_rounds(6);
    unsigned keyed = 0;
    for (unsigned number = 0; number < batches; number++) {
        struct batch *batch = new_batch(number);
        uint64_t state = number;
        for (unsigned i = 0; i < BATCH; i++) {
            const char *name = FORMAT("TEXT(x-%s-x)", random_word(&state, 1 + i % 4));
            sandbox_write("main.cl", FORMAT("%s#include %s\n@\n", macros, name));
            batch->flat[i] =
                flatten("main.cl", batch->options, &(struct kiln_stand_in){read_own_name});
            sandbox_write(batch->paths[i] = FORMAT("%u.cl", i), FORMAT("%s%s\n@\n", macros, name));
        }
        preprocess(batch->tokens, batch->paths, batch->options, batch->driver);
        keyed += check_flattened(batch);
    }
    cr_log_info("%u names, %u keyed", batches * BATCH, keyed);
    cr_expect_gt(keyed, batches * BATCH * 2 / 3);
}
