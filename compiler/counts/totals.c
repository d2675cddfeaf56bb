#include "compiler/counts/totals.h"

#include "cache/fail.h"
#include "cache/system.h"
#include "compiler/memory.h"

#include <errno.h>
#include <stdlib.h>

enum {
    REREADS = 3,
    RESET_WAIT_MILLISECONDS = 2000 /* in all: a stopped process must not block the command */
};

static uint64_t sum_of(const struct kiln_counts *counts, size_t first, size_t end)
{
    uint64_t sum = 0;
    for (size_t i = first; i < end; i++)
        sum = counts->values[i] > INT64_MAX - sum ? INT64_MAX : sum + counts->values[i];
    return sum;
}

uint64_t counts_hits(const struct kiln_counts *counts)
{
    return sum_of(counts, KILN_COUNTER_BUNDLE_HITS, KILN_COUNTER_CACHE_HITS + 1);
}

uint64_t counts_misses(const struct kiln_counts *counts)
{
    return sum_of(counts, KILN_COUNTER_MISSES, KILN_COUNTERS);
}

int64_t counts_saved(const struct kiln_counts *counts)
{
    return (int64_t)counts->values[KILN_COUNTER_COMPILE_TIME] -
           (int64_t)counts->values[KILN_COUNTER_HIT_TIME];
}

/* Call it right after the failure. A file that is not there is none. */
static kiln_status fail_on(const char *action, const char *folder, kiln_error **error)
{
    const int cause = errno;
    if (cause == ENOENT)
        return KILN_OK;
    struct kiln_arena arena = {0};
    const kiln_status status =
        KILN_FAIL(error, KILN_ERROR_IO, "cannot %s the counts in %s: %s", action,
                  (char *)must(kiln_counts_path(folder, &arena)),
                  cause == EPERM || cause == ELOOP ? "it is not a file of yours alone; remove it"
                                                   : kiln_system_error_text(cause));
    kiln_arena_release(&arena);
    return status;
}

static bool is_blank(const uint8_t *bytes, size_t size)
{
    return !*bytes && !memcmp(bytes, bytes + 1, size - 1);
}

static bool is_whole(const uint8_t *page, uint64_t offset)
{
    struct kiln_counts counts;
    for (size_t at = 0; at < KILN_COUNTS_PAGE_BYTES; at += KILN_COUNTS_SLOT_BYTES)
        if (!is_blank(page + at, KILN_COUNTS_SLOT_BYTES) &&
            !kiln_counts_decode(&counts, page + at, offset + at))
            return false;
    return true;
}

/* With no lock, which would send writers to new lanes. So it may see a write that is half done. */
static bool read_page(uint8_t *page, struct kiln_counts_file file, uint64_t offset)
{
    for (unsigned tries = 0;; tries++) {
        if (!kiln_counts_read_at(file, page, KILN_COUNTS_PAGE_BYTES, offset))
            return false;
        if (tries == REREADS || is_whole(page, offset))
            return true;
        kiln_system_pause(1);
    }
}

static void add_counts(struct totals *totals, const struct kiln_counts *counts,
                       struct kiln_arena *arena)
{
    kiln_counts_merge(&totals->all, counts);
    KILN_EACH (struct kiln_counts, known, totals->applications) {
        if (!strcmp(known->application.name, counts->application.name)) {
            kiln_counts_merge(known, counts);
            return;
        }
    }
    PUSH(arena, totals->applications, *counts);
}

static int most_saved_first(const void *left, const void *right)
{
    const struct kiln_counts *a = left, *b = right;
    if (!*a->application.name || !*b->application.name)
        return !*a->application.name - !*b->application.name;
    if (counts_saved(a) != counts_saved(b))
        return counts_saved(a) > counts_saved(b) ? -1 : 1;
    return strcmp(a->application.name, b->application.name);
}

kiln_status totals_read(struct totals *out, const char *folder, const char *application,
                        struct kiln_arena *arena, kiln_error **error)
{
    *out = (struct totals){0};
    struct kiln_counts_file file;
    if (!kiln_counts_open(&file, folder, KILN_COUNTS_READ))
        return fail_on("read", folder, error);
    kiln_status status = KILN_OK;
    uint8_t page[KILN_COUNTS_PAGE_BYTES];
    for (uint64_t offset = KILN_TIMES_BYTES; !status && offset < KILN_COUNTS_BYTES;
         offset += sizeof page) {
        if (!read_page(page, file, offset))
            status = fail_on("read", folder, error);
        struct kiln_counts counts;
        for (size_t at = 0; !status && at < sizeof page; at += KILN_COUNTS_SLOT_BYTES)
            if (kiln_counts_decode(&counts, page + at, offset + at) &&
                (!application || !strcmp(counts.application.name, application)))
                add_counts(out, &counts, arena);
    }
    kiln_counts_close(file);
    if (out->applications.count)
        qsort(out->applications.items, out->applications.count, sizeof *out->applications.items,
              most_saved_first);
    return status;
}

/* Returns whether there was anything to clear. */
static bool clear_slots(uint8_t *page, const char *application)
{
    bool changed = false;
    for (uint8_t *slot = page; slot < page + KILN_COUNTS_PAGE_BYTES;
         slot += KILN_COUNTS_SLOT_BYTES) {
        if (application ? strncmp((const char *)slot, application, KILN_APPLICATION_BYTES)
                        : is_blank(slot, KILN_COUNTS_SLOT_BYTES))
            continue;
        memset(slot, 0, KILN_COUNTS_SLOT_BYTES);
        changed = true;
    }
    return changed;
}

/* It looks before it locks, so that holes stay holes and other pages stay free for programs. */
static bool reset_page(struct kiln_counts_file file, uint64_t offset, const char *application,
                       unsigned *patience)
{
    uint8_t page[KILN_COUNTS_PAGE_BYTES];
    if (!kiln_counts_read_at(file, page, sizeof page, offset))
        return false;
    if (!clear_slots(page, application))
        return true;
    for (; !kiln_counts_lock_page(file, offset); --*patience) {
        if (!*patience)
            return false;
        kiln_system_pause(1);
    }
    bool done = kiln_counts_read_at(file, page, sizeof page, offset);
    if (done && clear_slots(page, application))
        done = kiln_counts_write_at(file, page, sizeof page, offset);
    const int cause = errno;
    kiln_counts_unlock_page(file, offset);
    errno = cause;
    return done;
}

kiln_status totals_reset(const char *folder, const char *application, kiln_error **error)
{
    struct kiln_counts_file file;
    if (!kiln_counts_open(&file, folder, KILN_COUNTS_CHANGE))
        return fail_on("reset", folder, error);
    kiln_status status = KILN_OK;
    unsigned patience = RESET_WAIT_MILLISECONDS;
    for (uint64_t offset = KILN_TIMES_BYTES; offset < KILN_COUNTS_BYTES;
         offset += KILN_COUNTS_PAGE_BYTES)
        if (!reset_page(file, offset, application, &patience) && status == KILN_OK)
            status = patience ? fail_on("reset", folder, error)
                              : KILN_FAIL(error, KILN_ERROR_IO,
                                          "some counts in %s were not reset, since a stopped "
                                          "program holds them: try again when it has gone on",
                                          folder);
    kiln_counts_close(file);
    return status;
}
