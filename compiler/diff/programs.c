/* Comparing two programs of one name. Their records tell all, so no source is needed. */
#include "compiler/diff/changes.h"

/* What a program is made from, with the inputs of a link at all depths. */
struct makings {
    struct kiln_key contents, constants;
    struct kiln_texts options;
    struct kiln_source_files files; /* each name once */
    struct kiln_map names;
};

static void chain(struct kiln_key *key, struct kiln_key next)
{
    *key = kiln_key_of_pair(KILN_KEY_LOCAL, *key, next);
}

static void add_file(struct makings *makings, struct kiln_source_file file,
                     struct kiln_arena *arena)
{
    if (set_add(&makings->names, kiln_key_of_text(file.name)))
        PUSH(arena, makings->files, file);
}

static void add_makings(struct makings *makings, const struct kiln_program *program,
                        struct kiln_arena *arena)
{
    const struct kiln_key contents = program->source.at[KILN_POSITIONS_FILES];
    chain(&makings->contents, contents);
    KILN_EACH (const struct kiln_source_file, file, program->files)
        add_file(makings, *file, arena);
    if (!program->files.count && program->form != KILN_FORM_LINK)
        add_file(makings, (struct kiln_source_file){kiln_program_file(program), contents}, arena);
    KILN_EACH (const struct kiln_constant, constant, program->constants) {
        struct kiln_key key;
        must_succeed(kiln_fields_key(&key, &kiln_constant_schema, constant));
        chain(&makings->constants, key);
    }
    KILN_EACH (const struct kiln_program, input, program->inputs)
        add_makings(makings, input, arena);
    const char *options =
        program->form == KILN_FORM_LINK ? program->link_options : program->options;
    PUSH(arena, makings->options, options);
}

/* The options of each part. Without `empty`, only of those that have some. */
static const char *options_text(const struct makings *makings, bool empty, struct kiln_arena *arena)
{
    struct kiln_texts shown = {0};
    KILN_EACH (const char *, options, makings->options)
        if (**options || empty)
            PUSH(arena, shown, **options ? *options : "none");
    return texts_join(&shown, "; ", arena);
}

static void compare_files(struct program_change *change, const struct makings makings[SIDES],
                          struct kiln_arena *arena)
{
    struct pairing pairing =
        pairing_start(makings[BEFORE].files.count, makings[AFTER].files.count, arena);
    for (enum side side = 0; side < SIDES; side++)
        for (size_t i = 0; i < makings[side].files.count; i++)
            pairing.keys[side][i] = kiln_key_of_text(makings[side].files.items[i].name);
    pairing_round(&pairing);
    struct kiln_texts names = {0};
    const struct pairs pairs = pairing_list(&pairing, arena);
    KILN_EACH (const struct pair, pair, pairs) {
        const struct kiln_source_file *before = PAIRED(pair, BEFORE, makings[BEFORE].files);
        const struct kiln_source_file *after = PAIRED(pair, AFTER, makings[AFTER].files);
        if (before && after && kiln_key_equal(before->contents, after->contents))
            continue;
        PUSH(arena, change->files, (struct file_change){{before, after}});
        if (before)
            PUSH(arena, names, FORMAT(arena, "%s%s", before->name, after ? "" : " removed"));
        else if (after)
            PUSH(arena, names, FORMAT(arena, "%s added", after->name));
    }
    cause_add(&change->causes, CAUSE_SOURCE, texts_join(&names, ", ", arena), arena);
}

static void compare_makings(struct program_change *change, struct kiln_arena *arena)
{
    struct makings makings[SIDES] = {0};
    for (enum side side = 0; side < SIDES; side++) {
        add_makings(&makings[side], &change->programs[side]->record, arena);
        kiln_map_release(&makings[side].names);
    }
    if (!kiln_key_equal(makings[BEFORE].contents, makings[AFTER].contents))
        compare_files(change, makings, arena);
    if (!kiln_key_equal(makings[BEFORE].constants, makings[AFTER].constants))
        cause_add(&change->causes, CAUSE_CONSTANTS, "", arena);
    const bool same_parts = makings[BEFORE].options.count == makings[AFTER].options.count;
    const char *before = options_text(&makings[BEFORE], same_parts, arena);
    const char *after = options_text(&makings[AFTER], same_parts, arena);
    if (strcmp(before, after))
        cause_add(&change->causes, CAUSE_OPTIONS, change_text(before, after, arena), arena);
}

static struct kiln_key digest_of(struct kiln_texts texts)
{
    struct kiln_key digest = {{0}};
    KILN_EACH (const char *, text, texts)
        digest_add(&digest, kiln_key_of_text(*text));
    return digest;
}

static void compare_declarations(struct causes *causes, const struct kiln_program *before,
                                 const struct kiln_program *after, struct kiln_arena *arena)
{
    const struct {
        const char *key;
        bool same;
    } fields[] = {
        {"kernels", kiln_key_equal(digest_of(before->kernels), digest_of(after->kernels))},
        {"provides", kiln_key_equal(digest_of(before->provides), digest_of(after->provides))},
        {"matrix", kiln_key_equal(digest_of(before->matrix), digest_of(after->matrix))},
        {"tune", !strcmp(texts_join(&before->candidates, "\n", arena),
                         texts_join(&after->candidates, "\n", arena))},
        {"tolerance", !strcmp(before->tolerance, after->tolerance)},
        {"compile_only", before->object == after->object}};
    for (size_t i = 0; i < KILN_COUNT(fields); i++)
        if (!fields[i].same)
            cause_add(causes, CAUSE_MANIFEST, fields[i].key, arena);
}

void compare_programs(struct program_change *change, struct kiln_arena *arena)
{
    const struct program *before = change->programs[BEFORE], *after = change->programs[AFTER];
    compare_makings(change, arena);
    compare_declarations(&change->causes, &before->record, &after->record, arena);
    if (!kiln_key_equal(limits_key(before->limits), limits_key(after->limits)))
        cause_add(&change->causes, CAUSE_LIMITS, "", arena);
}
