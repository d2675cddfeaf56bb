/* Sources that are stored as outlines of shared pieces. */
#include "cache/bundle/sharing.h"

#include "compiler/memory.h"
#include "tests/support/sandbox.h"
#include "tests/support/seeded.h"

#include <criterion/criterion.h>

TestSuite(sharing, .init = sandbox_enter, .fini = sandbox_leave);

/* Sources of a few blocks and seams each. Some are empty, repeat, or lack a last newline. */
static struct kiln_texts random_sources(uint64_t state, size_t count)
{
    static const char *const seams[] = {"#line 7 \"a.h\" /* kiln */\n", " # include <a.h>\n",
                                        "#pragma once\n", "", "#include"};
    static const int sizes[] = {1, KILN_SMALLEST_PIECE - 2, KILN_SMALLEST_PIECE - 1, 700};
    struct kiln_texts sources = {0};
    while (sources.count < count) {
        const char *text = "";
        for (unsigned parts = seeded_below(&state, 5); parts; parts--) {
            const int size = SEEDED_PICK(&state, sizes);
            const unsigned block = seeded_below(&state, 2);
            text =
                FORMAT(&sandbox_arena, "%s%*u\n%s", text, size, block, SEEDED_PICK(&state, seams));
        }
        PUSH(&sandbox_arena, sources, text);
    }
    return sources;
}

static struct kiln_bytes bundle_of(struct kiln_texts sources, size_t least_saving)
{
    struct kiln_writer *writer;
    cr_assert(!kiln_writer_create(&writer, "a.kiln", KILN_DEFAULT_LEVEL, 0666, NULL) &&
              !kiln_writer_add_sources(writer, sources, least_saving, NULL) &&
              !kiln_writer_commit(writer, false, NULL));
    kiln_writer_free(writer);
    return sandbox_read("a.kiln");
}

/* How many of the sources are damaged. Each of the others must be right. */
static size_t count_damaged(struct kiln_bytes bytes, struct kiln_texts sources)
{
    struct kiln_bundle *bundle;
    if (kiln_bundle_open_memory(&bundle, bytes, NULL) != KILN_OK)
        return sources.count;
    struct kiln_arena arena = {0};
    size_t damaged = 0;
    KILN_EACH (const char *, source, sources) {
        struct kiln_bytes text;
        const kiln_status status =
            kiln_bundle_get(&text, bundle, KILN_SOURCES, kiln_key_of_text(*source), &arena, NULL);
        damaged += status == KILN_ERROR_FORMAT;
        if (status != KILN_ERROR_FORMAT && (status || strcmp((const char *)text.data, *source)))
            cr_assert_fail("status %d for [%s]", status, *source);
    }
    kiln_arena_release(&arena);
    kiln_bundle_close(bundle);
    return damaged;
}

static bool has_outlines(struct kiln_bytes bytes)
{
    return memmem(bytes.data, bytes.size, "OUTL", 4);
}

Test(sharing, sources_come_back_whole_in_whatever_order_they_went_in)
{
    for (uint64_t seed = 0; seed < seeded_rounds(20); seed++) {
        const struct kiln_texts sources = random_sources(seed, 30);
        const struct kiln_bytes bytes = bundle_of(sources, 1);
        cr_assert(has_outlines(bytes) && !count_damaged(bytes, sources));
        struct kiln_texts sorted = random_sources(seed, 30);
        kiln_texts_sort(&sorted);
        const struct kiln_bytes again = bundle_of(sorted, 1);
        cr_assert(again.size == bytes.size && !memcmp(again.data, bytes.data, bytes.size));
    }
}

Test(sharing, a_small_saving_leaves_the_sources_whole)
{
    const struct kiln_texts sources = random_sources(1, 30);
    const struct kiln_bytes bytes = bundle_of(sources, KILN_SAVING_WORTH_SHARING);
    cr_assert(!has_outlines(bytes) && !count_damaged(bytes, sources));
}

Test(sharing, every_flip_and_truncation_gives_the_text_or_says_damaged)
{
    const struct kiln_texts sources = random_sources(2, 10);
    const struct kiln_bytes whole = bundle_of(sources, 1);
    cr_assert(has_outlines(whole));
    uint8_t *copy = memcpy(NEW(&sandbox_arena, uint8_t, whole.size), whole.data, whole.size);
    for (size_t at = KILN_HEADER_BYTES; at < whole.size; at++) {
        copy[at] ^= (uint8_t)(1 << at % 8);
        if (!count_damaged((struct kiln_bytes){copy, whole.size}, sources) ||
            !count_damaged((struct kiln_bytes){whole.data, at}, sources))
            cr_assert_fail("damage at byte %zu went unnoticed", at);
        copy[at] = whole.data[at];
    }
}

Test(sharing, an_outline_that_gives_another_text_is_damaged)
{
    const char *text = "kernel void k() {}";
    static const char lost[] = "kernel\0000123456789abcdef", cut[] = "kernel\00001";
    const struct kiln_bytes outlines[] = {kiln_text_bytes("other"),
                                          {(const uint8_t *)lost, sizeof lost - 1},
                                          {(const uint8_t *)cut, sizeof cut - 1}};
    for (size_t i = 0; i < KILN_COUNT(outlines); i++) {
        struct kiln_writer *writer;
        cr_assert(
            !kiln_writer_create(&writer, "a.kiln", 0, 0666, NULL) &&
            !kiln_writer_add(writer, KILN_OUTLINES, kiln_key_of_text(text), outlines[i], NULL) &&
            !kiln_writer_commit(writer, false, NULL));
        kiln_writer_free(writer);
        cr_expect_eq(count_damaged(sandbox_read("a.kiln"), (struct kiln_texts){&text, 1}), 1);
    }
}
