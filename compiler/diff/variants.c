/* Pairing the variants of a program, and finding what else than a driver has changed them. */
#include "compiler/diff/changes.h"

static const char *own_options(const struct kiln_variant *variant, struct kiln_arena *arena)
{
    struct kiln_build_options options;
    must_succeed(kiln_options_parse(&options, variant->options, arena, NULL) == KILN_OK);
    return options.normal;
}

static void pair_by_options(struct pairing *pairing, const char **const options[SIDES])
{
    for (enum side side = 0; side < SIDES; side++)
        for (size_t i = 0; i < pairing->counts[side]; i++)
            if (pairing->partners[side][i] == NO_PARTNER)
                pairing->keys[side][i] = kiln_key_of_text(options[side][i]);
    pairing_round(pairing);
}

static struct kiln_key next_word(const char **rest)
{
    const struct kiln_bytes word = {(const uint8_t *)*rest, strcspn(*rest, " ")};
    *rest += word.size + strspn(*rest + word.size, " ");
    return kiln_key_of_bytes(word);
}

/*
 * Leaves out the words that only one side has: they are the edit. So if -DTILE=8 has become
 * -DTILE=16 throughout, the variants for float still find each other, and so do those for half.
 */
static void pair_by_shared_words(struct pairing *pairing, const char **const options[SIDES])
{
    struct kiln_map words[SIDES] = {0};
    for (enum side side = 0; side < SIDES; side++)
        for (size_t i = 0; i < pairing->counts[side]; i++)
            if (pairing->partners[side][i] == NO_PARTNER)
                for (const char *rest = options[side][i]; *rest;)
                    set_add(&words[side], next_word(&rest));
    for (enum side side = 0; side < SIDES; side++) {
        for (size_t i = 0; i < pairing->counts[side]; i++) {
            if (pairing->partners[side][i] != NO_PARTNER)
                continue;
            pairing->keys[side][i] = (struct kiln_key){{0}};
            for (const char *rest = options[side][i]; *rest;) {
                const struct kiln_key word = next_word(&rest);
                if (kiln_map_get(&words[side == BEFORE ? AFTER : BEFORE], word))
                    digest_add(&pairing->keys[side][i], word);
            }
        }
    }
    for (enum side side = 0; side < SIDES; side++)
        kiln_map_release(&words[side]);
    pairing_round(pairing);
}

static struct pairs pair_variants(const struct variants variants[SIDES], struct kiln_arena *arena)
{
    struct pairing pairing = pairing_start(variants[BEFORE].count, variants[AFTER].count, arena);
    for (enum side side = 0; side < SIDES; side++)
        for (size_t i = 0; i < variants[side].count; i++)
            pairing.keys[side][i] = variants[side].items[i].key;
    pairing_round(&pairing);

    const char **options[SIDES];
    for (enum side side = 0; side < SIDES; side++) {
        options[side] = NEW(arena, const char *, variants[side].count);
        for (size_t i = 0; i < variants[side].count; i++)
            if (pairing.partners[side][i] == NO_PARTNER)
                options[side][i] = own_options(&variants[side].items[i], arena);
    }
    pair_by_options(&pairing, options);
    pair_by_shared_words(&pairing, options);
    return pairing_list(&pairing, arena);
}

/* Not every edit of a program reaches each variant: only its key tells. */
static void explain_key(struct variant_change *change, const struct causes *of_program,
                        struct kiln_arena *arena)
{
    static const enum cause keyed[] = {CAUSE_SOURCE, CAUSE_OPTIONS, CAUSE_CONSTANTS};
    const struct kiln_variant *before = change->variants[BEFORE], *after = change->variants[AFTER];
    struct kiln_arena scratch = {0};
    if (strcmp(own_options(before, &scratch), own_options(after, &scratch)))
        cause_add(&change->causes, CAUSE_OPTIONS,
                  change_text(before->options, after->options, &scratch), arena);
    kiln_arena_release(&scratch);
    for (size_t i = 0; i < KILN_COUNT(keyed); i++)
        if (of_program->details[keyed[i]])
            cause_add(&change->causes, keyed[i], "", arena);
    if (!causes_exist(&change->causes))
        cause_add(&change->causes,
                  of_program->details[CAUSE_MANIFEST] ? CAUSE_MANIFEST : CAUSE_SOURCE, "", arena);
}

/* What is declared of a variant besides its options, as the digests of sets. */
struct details {
    struct kiln_key launches, extensions, tunings;
};

static struct details details_of(const struct kiln_variant *variant, const struct kiln_map *tunings)
{
    const struct kiln_key *tuned = kiln_map_get(tunings, variant->key);
    struct details details = {.tunings = tuned ? *tuned : (struct kiln_key){{0}},
                              .launches = launches_digest(variant->launches)};
    KILN_EACH (const char *, extension, variant->required_extensions)
        digest_add(&details.extensions, kiln_key_of_text(*extension));
    return details;
}

static void compare_details(struct variant_change *change, struct changes *changes)
{
    const struct kiln_variant *before = change->variants[BEFORE], *after = change->variants[AFTER];
    const struct details first = details_of(before, &changes->tunings[BEFORE]);
    const struct details second = details_of(after, &changes->tunings[AFTER]);
    const struct {
        bool same;
        enum cause cause;
        const char *detail;
    } fields[] = {{kiln_key_equal(first.launches, second.launches), CAUSE_LAUNCHES, ""},
                  {kiln_key_equal(first.tunings, second.tunings), CAUSE_TUNINGS, ""},
                  {kiln_key_equal(first.extensions, second.extensions), CAUSE_MANIFEST, "requires"},
                  {before->optional == after->optional, CAUSE_MANIFEST, "optional"},
                  {before->may_fail == after->may_fail, CAUSE_MANIFEST, "may_fail"},
                  {before->candidate == after->candidate, CAUSE_MANIFEST, "candidate"}};
    for (size_t i = 0; i < KILN_COUNT(fields); i++)
        if (!fields[i].same)
            cause_add(&change->causes, fields[i].cause, fields[i].detail, &changes->arena);
}

kiln_status compare_variants(struct program_change *program, struct changes *changes,
                             kiln_error **error)
{
    struct variants variants[SIDES] = {0};
    for (enum side side = 0; side < SIDES; side++)
        if (program->programs[side])
            variants[side] = (struct variants){program->programs[side]->variants.items,
                                               program->programs[side]->variants.count};
    struct kiln_arena scratch = {0};
    kiln_status status = KILN_OK;
    const struct pairs pairs = pair_variants(variants, &scratch);
    for (size_t i = 0; status == KILN_OK && i < pairs.count; i++) {
        const struct kiln_variant *before = PAIRED(&pairs.items[i], BEFORE, variants[BEFORE]);
        const struct kiln_variant *after = PAIRED(&pairs.items[i], AFTER, variants[AFTER]);
        struct variant_change change = {.variants = {before, after}};
        if (before && after) {
            if (!kiln_key_equal(before->key, after->key))
                explain_key(&change, &program->causes, &changes->arena);
            compare_details(&change, changes);
            status = compare_entries(&change, changes, error);
        }
        if (!before || !after || causes_exist(&change.causes))
            PUSH(&changes->arena, program->variants, change);
    }
    kiln_arena_release(&scratch);
    return status;
}
