#include "runtime/host/nearest.h"

#include "cache/text.h"
#include "cache/unit/label.h"

enum {
    MOST_NAMED = 4 /* differences in one message */
};

/* Options in normal form, as sorted words. Returns false when memory runs out. */
static bool split(struct kiln_texts *out, const char *normal, struct kiln_arena *arena)
{
    char *rest = kiln_arena_text(arena, normal, strlen(normal));
    *out = (struct kiln_texts){kiln_arena_array(arena, strlen(normal) / 2 + 1, sizeof normal), 0};
    if (!rest || !out->items)
        return false;
    for (const char *word; (word = kiln_text_next_word(&rest, " "));)
        out->items[out->count++] = word;
    kiln_texts_sort(out);
    return true;
}

/* Counts the differences, and words the first few. Two values of one option are one difference. */
static size_t compare(struct kiln_buffer *text, struct kiln_texts asked, struct kiln_texts known)
{
    size_t count = 0;
    for (size_t a = 0, k = 0; a < asked.count || k < known.count;) {
        const char *mine = a < asked.count ? asked.items[a] : NULL;
        const char *theirs = k < known.count ? known.items[k] : NULL;
        const int order = !mine ? 1 : !theirs ? -1 : strncmp(mine, theirs, strcspn(mine, "=") + 1);
        a += order <= 0;
        k += order >= 0;
        if ((!order && !strcmp(mine, theirs)) || count++ >= MOST_NAMED)
            continue;
        kiln_buffer_add_text(text, count > 1 ? ", " : "");
        if (order)
            kiln_buffer_format(text, order < 0 ? "lacks %s" : "adds %s", order < 0 ? mine : theirs);
        else
            kiln_buffer_format(text, "has %s instead of %s", theirs, mine);
    }
    if (count > MOST_NAMED)
        kiln_buffer_format(text, " and differs in %zu more", count - MOST_NAMED);
    if (!count)
        kiln_buffer_add_text(text, "has another source, or these options in another order");
    return count;
}

struct nearest {
    const struct kiln_wanted *wanted;
    struct kiln_texts asked;
    size_t distance;
    struct kiln_buffer text;
};

/* A row that cannot be read is passed over: this only explains. */
static void consider(struct nearest *nearest, const struct kiln_bundle *bundle, uint64_t row,
                     struct kiln_arena *arena)
{
    const struct kiln_program *wanted = &nearest->wanted->program;
    struct kiln_variant variant;
    struct kiln_program program;
    struct kiln_build_options options;
    struct kiln_texts known;
    if (kiln_bundle_variant_at(&variant, bundle, row, arena, NULL) ||
        (*wanted->name && strcmp(variant.program, wanted->name)) ||
        kiln_bundle_get_program(&program, bundle, kiln_key_of_text(variant.program), arena, NULL) ||
        (!*wanted->name && !kiln_key_equal(program.source.at[KILN_POSITIONS_NONE],
                                           nearest->wanted->unit.source.at[KILN_POSITIONS_NONE])) ||
        kiln_options_join(&options, program.options, variant.options, arena, NULL) ||
        !split(&known, options.normal, arena))
        return;
    struct kiln_buffer text = {0};
    const char *label = kiln_build_label(variant.program, kiln_key_to_text(variant.key).text,
                                         variant.options, arena);
    kiln_buffer_format(&text, "%s, ", label ? label : variant.program);
    const size_t distance = compare(&text, nearest->asked, known);
    if (distance < nearest->distance) {
        kiln_buffer_release(&nearest->text);
        nearest->text = text;
        nearest->distance = distance;
    } else {
        kiln_buffer_release(&text);
    }
}

const char *kiln_name_nearest(const char *detail, const struct kiln_resolver *resolver,
                              const struct kiln_wanted *wanted, struct kiln_arena *arena)
{
    struct nearest nearest = {wanted, .distance = SIZE_MAX};
    if (!split(&nearest.asked, wanted->options.normal ? wanted->options.normal : "", arena))
        return NULL;
    for (size_t i = 0; i < resolver->bundle_count; i++) {
        for (uint64_t row = 0; row < kiln_bundle_count(resolver->bundles[i], KILN_VARIANTS);
             row++) {
            struct kiln_arena scratch = {0};
            consider(&nearest, resolver->bundles[i], row, &scratch);
            kiln_arena_release(&scratch);
        }
    }
    if (*kiln_buffer_text(&nearest.text))
        detail = kiln_arena_format(arena, "%s; the nearest, %s", detail,
                                   kiln_buffer_text(&nearest.text));
    kiln_buffer_release(&nearest.text);
    return detail;
}
