/* The tuning file: its text, and saving to it. */
#include "cache/rewrite.h"
#include "cache/turn.h"
#include "runtime/tune/tunings.h"
#include "tests/support/sandbox.h"
#include "tests/support/seeded.h"

#include <criterion/criterion.h>
#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

TestSuite(tuning_file, .init = sandbox_enter, .fini = sandbox_leave);

#define KEY "00112233445566778899aabbccddeeff"
#define SIZES_LEGEND "# kernel variant global local level default-ns tuned-ns note\n"
#define LEGEND "# macros variant winner level default-ns tuned-ns note\n" SIZES_LEGEND
#define HEAD "kiln-tuning 2\n" LEGEND "\n"
#define DEVICE "device \"P\" \" X (DRM 2.46 / 4.8) #1 \"\n"
#define ADD "\"add\" " KEY " 128x256 64x2 normal 900 500 \"a.cl -DS=\\x22J\xc3\xb6rg\\x0a\\x22\"\n"
#define SUM "\"sum\" " KEY " 4096 driver rapid 7 7 \"\"\n"

enum {
    SAVERS = 8,
    SAVES = 10
};

/* The text as Kiln would write it back, or the error's message. */
static const char *reprint_bytes(const char *text, size_t size, kiln_status expected)
{
    struct kiln_tunings tunings = {0};
    struct kiln_buffer out = {0};
    kiln_error *error = NULL;
    cr_assert_eq(kiln_tunings_parse(&tunings, (const uint8_t *)text, size, "t", &error), expected,
                 "%s: %s", text, kiln_error_message(error));
    kiln_tunings_print(&out, &tunings);
    const char *kept = kiln_arena_format(
        &sandbox_arena, "%s", error ? kiln_error_message(error) : kiln_buffer_text(&out));
    kiln_error_free(error);
    kiln_buffer_release(&out);
    kiln_tunings_release(&tunings);
    return kept;
}

static const char *reprint(const char *text)
{
    return reprint_bytes(text, strlen(text), KILN_OK);
}

Test(tuning_file, loads_however_it_was_saved)
{
    const char *clean = HEAD DEVICE ADD SUM;
    cr_assert_str_eq(reprint(clean), clean);
    cr_assert_str_eq(reprint("kiln-tuning 1\n" DEVICE SUM ADD), clean);
    cr_assert_str_eq(reprint(HEAD DEVICE ADD "\xef\xbb\xbf" HEAD DEVICE SUM), clean);
    cr_assert_str_eq(reprint(HEAD DEVICE "add " KEY " 128x256 1x1 rapid 1 1 old\n" ADD "\tsum  " KEY
                                         " 4096x1x1\tdriver RAPID 7 7 \"\""),
                     clean);
    struct kiln_buffer windows = {0};
    kiln_buffer_add_text(&windows, "\xef\xbb\xbf\r\n");
    for (const char *at = clean; *at; at++)
        *at == '\n' ? kiln_buffer_add_text(&windows, "\r\n \t\r\n")
                    : kiln_buffer_add(&windows, at, 1);
    cr_assert_str_eq(reprint(kiln_buffer_text(&windows)), clean);
    for (size_t i = 0; i < windows.size; i++)
        windows.data[i] = windows.data[i] == '\n' ? '\r' : windows.data[i];
    cr_assert_str_eq(reprint(kiln_buffer_text(&windows)), clean);
    kiln_buffer_release(&windows);
    cr_assert_str_eq(reprint(""), reprint("kiln-tuning 1"));
}

#define WINNER "macros " KEY " \"-DA=1 -DB=2\" normal 9 5 \"a.cl\"\n"

Test(tuning_file, either_version_is_written_as_version_2)
{
    cr_assert_str_eq(reprint(HEAD DEVICE ADD WINNER), HEAD DEVICE WINNER ADD);
    cr_assert_str_eq(reprint("kiln-tuning 1\n" SIZES_LEGEND "\n" DEVICE ADD), HEAD DEVICE ADD);
}

#define BESIDE(line, comment) "\"" line "\" " KEY " 8 8 rapid 1 1 \"\" # " comment "\n"

Test(tuning_file, comments_stay_with_their_lines)
{
    const char *commented =
        "# top\nkiln-tuning 2 # version\n" LEGEND "# preamble\n\n# device\n" DEVICE
        "# about add\n" ADD BESIDE("k", "beside") "# last\n";
    cr_assert_str_eq(reprint(commented), commented);
    cr_assert_str_eq(reprint(HEAD DEVICE "# sum \r\n" SUM "# add\r\n" ADD "# no line end"),
                     HEAD DEVICE "# add\n" ADD "# sum\n" SUM "# no line end\n");
    cr_assert_str_eq(reprint(HEAD DEVICE BESIDE("k", "old") BESIDE("k", "new")),
                     HEAD DEVICE "# old\n" BESIDE("k", "new"));
    cr_assert_str_eq(reprint(HEAD "device P unused # why\n" DEVICE SUM), HEAD DEVICE SUM "# why\n");
}

Test(tuning_file, damage_names_its_line)
{
    static const char *const cases[][2] = {
        {"\n\nprograms:\n", "t:3: this is not a tuning file"},
        {HEAD ADD, "t:5: a result needs a device"},
        {HEAD "device \"P\" \"X\n", "t:5: a quoted string"},
        {HEAD "device \"P\\x00\" X\n", "t:5: a quoted string"},
        {HEAD "device \"P\\x", "t:5: a quoted string"},
        {HEAD DEVICE ADD "<<<<<<< HEAD\n", "t:7: expected a device, or"},
        {HEAD DEVICE "k " KEY " 128x256 64x2 normal 900", "t:6: expected a device, or"},
        {HEAD DEVICE "k " KEY "0 8 8 rapid 1 1 n", "t:6: the variant"},
        {HEAD DEVICE "k " KEY " 8x0 8 rapid 1 1 n", "t:6: the global size"},
        {HEAD DEVICE "k " KEY " 8x1x1x1 8 rapid 1 1 n", "t:6: the global size"},
        {HEAD DEVICE "k " KEY " 18446744073709551617 1 rapid 1 1 n", "t:6: the global size"},
        {HEAD DEVICE "k " KEY " 8 -8 rapid 1 1 n", "t:6: the local size is"},
        {HEAD DEVICE "k " KEY " 8 4x2 rapid 1 1 n", "t:6: the local size does not divide"},
        {HEAD DEVICE "macros " KEY " \"\" rapid 1 1 n", "t:6: the winner"},
        {HEAD DEVICE "k " KEY " 8 8 quick 1 1 n", "t:6: the level"},
        {HEAD DEVICE "k " KEY " 8 8 rapid 1.5 1 n", "t:6: a time"}};
    for (size_t i = 0; i < KILN_COUNT(cases); i++) {
        const char *message = reprint_bytes(cases[i][0], strlen(cases[i][0]), KILN_ERROR_FORMAT);
        cr_expect(!strncmp(message, cases[i][1], strlen(cases[i][1])), "case %zu: %s", i, message);
    }
    cr_assert(strstr(reprint_bytes("\xff\xfek\0i\0", 6, KILN_ERROR_FORMAT), "UTF-16"));
    cr_assert(strstr(reprint_bytes("kiln-tuning 3", 13, KILN_ERROR_VERSION), "newer Kiln"));
}

Test(tuning_file, whatever_loads_is_written_back_to_load_the_same)
{
    uint64_t state = 3;
    unsigned loaded = 0;
    for (unsigned round = 0; round < seeded_rounds(3000); round++) {
        char text[] = HEAD DEVICE ADD SUM;
        for (unsigned edits = 1 + seeded_below(&state, 3); edits; edits--)
            text[seeded_below(&state, sizeof text - 1)] =
                SEEDED_PICK(&state, "\"\\x0 1#\n\r\x01\xff");
        struct kiln_tunings tunings = {0};
        if (!kiln_tunings_parse(&tunings, (const uint8_t *)text, sizeof text - 1, "t", NULL)) {
            const char *once = reprint(text);
            cr_assert_str_eq(reprint(once), once);
            loaded++;
        }
        kiln_tunings_release(&tunings);
    }
    cr_assert_gt(loaded, 100);
}

static kiln_status record(struct kiln_tunings *tunings, uint64_t global, kiln_error **error)
{
    struct kiln_result result = {{"P", "D", .kernel = "k", .global = {1, {global}}}, .note = ""};
    return kiln_tuning_key(&result.key, &result.tuning)
               ? kiln_tunings_record(tunings, &result, "tuning", error)
               : KILN_ERROR_MEMORY;
}

static size_t count_saved(void)
{
    struct kiln_tunings tunings = {0};
    cr_assert(!kiln_tunings_load(&tunings, "tuning", NULL));
    const size_t count = tunings.count;
    kiln_tunings_release(&tunings);
    return count;
}

static void *save_some(void *first)
{
    for (uint64_t i = 0; i < SAVES; i++) {
        struct kiln_tunings tunings = {0};
        record(&tunings, *(const uint64_t *)first + i, NULL);
        kiln_tunings_release(&tunings);
    }
    return NULL;
}

Test(tuning_file, savers_at_once_lose_nothing)
{
    sandbox_write("tuning", HEAD DEVICE ADD);
    pthread_t threads[SAVERS];
    uint64_t firsts[SAVERS];
    for (size_t i = 0; i < SAVERS; i++) {
        firsts[i] = 1 + i * SAVES;
        cr_assert(!pthread_create(&threads[i], NULL, save_some, &firsts[i]));
    }
    for (size_t i = 0; i < SAVERS; i++)
        pthread_join(threads[i], NULL);
    cr_assert_eq(count_saved(), 1 + SAVERS * SAVES);
    cr_assert(strstr((const char *)sandbox_read("tuning").data, ADD));
    cr_assert_eq(sandbox_count(), 1);
}

Test(tuning_file, a_stuck_saver_blocks_nobody)
{
    struct kiln_tunings tunings = {0};
    struct kiln_temporary stuck;
    cr_assert(kiln_turn_take(&stuck, ".", 0) && !record(&tunings, 1, NULL));
    cr_assert_eq(count_saved(), 1);
    kiln_temporary_remove(&stuck);
    kiln_tunings_release(&tunings);
}

Test(tuning_file, a_saver_that_was_overtaken_finds_out)
{
    struct kiln_tunings tunings = {0};
    struct kiln_rewrite slow;
    kiln_rewrite_begin(&slow, "tuning", 0);
    cr_assert(slow.turn.path && !kiln_rewrite_check(&slow, NULL));
    kiln_temporary_remove(&slow.turn); /* as when the other has lost its patience */
    cr_assert(!record(&tunings, 1, NULL));
    cr_assert_eq(kiln_rewrite_check(&slow, NULL), KILN_ERROR_IO);
    kiln_rewrite_end(&slow);
    kiln_tunings_release(&tunings);
}

Test(tuning_file, a_damaged_file_is_not_overwritten)
{
    struct kiln_tunings tunings = {0};
    sandbox_write("tuning", "precious\n");
    cr_assert_eq(record(&tunings, 1, NULL), KILN_ERROR_FORMAT);
    cr_assert_str_eq((const char *)sandbox_read("tuning").data, "precious\n");
    cr_assert(!unlink("tuning") && !record(&tunings, 2, NULL));
    cr_assert_eq(count_saved(), 2);
    kiln_tunings_release(&tunings);
}

Test(tuning_file, a_result_that_would_not_load_is_not_saved)
{
    static char long_name[1026];
    memset(long_name, 'x', sizeof long_name - 1);
    const struct kiln_tuning flawed[] = {
        {"P", "D", .kernel = "k", .global = {1, {10}}, .local = {1, {4}}},
        {"P", "D", .kernel = "k", .global = {1, {0}}},
        {"P", "D", .kernel = "k", .global = {2, {4, 4}}, .local = {2, {4, 0}}},
        {"P", long_name, .kernel = "k", .global = {1, {4}}}};
    struct kiln_tunings tunings = {0};
    for (size_t i = 0; i < KILN_COUNT(flawed); i++) {
        const struct kiln_result result = {flawed[i], .note = ""};
        cr_assert_eq(kiln_tunings_record(&tunings, &result, "tuning", NULL), KILN_ERROR_LIMIT);
    }
    cr_assert(!record(&tunings, 1, NULL));
    cr_assert_eq(count_saved(), 1);
    kiln_tunings_release(&tunings);
}
