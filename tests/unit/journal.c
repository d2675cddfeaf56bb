#include "runtime/layer/journal.h"
#include "tests/support/sandbox.h"

#include <criterion/criterion.h>

TestSuite(journal, .init = sandbox_enter, .fini = sandbox_leave);

enum {
    EVENTS = 3
};

/* Event N has N + 1 as its time. `ends` gets the offset after each. */
static struct kiln_bytes write_events(size_t ends[EVENTS])
{
    sandbox_write("journal", "");
    for (unsigned i = 0; i < EVENTS; i++) {
        const struct kiln_event event = {
            .kind = KILN_EVENT_MISS, .nanoseconds = i + 1, .text = "a \x89KJ\x01 mark inside"};
        cr_assert(kiln_journal_append("journal", &event));
        ends[i] = sandbox_read("journal").size;
    }
    return sandbox_read("journal");
}

/* A bit for each event that is read back. */
static unsigned read_events(struct kiln_bytes rest, bool *damaged)
{
    unsigned found = 0;
    *damaged = false;
    for (struct kiln_event event; kiln_journal_next(&event, &rest, damaged, &sandbox_arena);) {
        cr_assert_str_eq(event.text, "a \x89KJ\x01 mark inside");
        found |= 1u << (event.nanoseconds - 1);
    }
    return found;
}

Test(journal, a_damaged_byte_costs_one_event)
{
    size_t ends[EVENTS];
    const struct kiln_bytes whole = write_events(ends);
    bool damaged;
    cr_assert_eq(read_events(whole, &damaged), 7);
    cr_assert_not(damaged);
    for (size_t at = 0, event = 0; at < whole.size; at++) {
        event += event + 1 < EVENTS && at == ends[event];
        uint8_t *copy = (uint8_t *)kiln_arena_text(&sandbox_arena, (char *)whole.data, whole.size);
        copy[at] ^= 0x40;
        cr_assert_eq(read_events((struct kiln_bytes){copy, whole.size}, &damaged),
                     7 & ~(1u << event), "byte %zu", at);
        cr_assert(damaged);
    }
}

Test(journal, events_after_one_that_was_cut_short_are_read)
{
    size_t ends[EVENTS];
    const struct kiln_bytes whole = write_events(ends);
    for (size_t cut = ends[0] + 1; cut < ends[1]; cut++) {
        struct kiln_buffer bytes = {0};
        kiln_buffer_add(&bytes, whole.data, cut);
        kiln_buffer_add(&bytes, whole.data + ends[1], whole.size - ends[1]);
        bool damaged;
        cr_assert_eq(read_events(kiln_buffer_bytes(&bytes), &damaged), 5, "cut at %zu", cut);
        cr_assert(damaged);
        kiln_buffer_release(&bytes);
    }
}

Test(journal, a_process_that_outlives_the_command_leaves_no_file)
{
    cr_assert_not(kiln_journal_append("gone", &(struct kiln_event){.kind = KILN_EVENT_STARTED}));
    cr_assert_eq(sandbox_count(), 0);
}
