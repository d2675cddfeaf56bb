#include "cache/file.h"
#include "compiler/counts/totals.h"
#include "tests/support/sandbox.h"
#include "tests/support/seeded.h"

#include <criterion/criterion.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>
#include <zlib.h>

static struct kiln_arena arena;

static void leave(void)
{
    kiln_arena_release(&arena);
    sandbox_leave();
}

TestSuite(counts, .init = sandbox_enter, .fini = leave);

/* One hit, which stands for 7 ns of compiling. */
static bool add_hit(const char *name, uint64_t date)
{
    struct kiln_counts counts = {.values = {[KILN_COUNTER_FIRST_DATE] = date,
                                            [KILN_COUNTER_LAST_DATE] = date,
                                            [KILN_COUNTER_CACHE_HITS] = 1,
                                            [KILN_COUNTER_COMPILE_TIME] = 7}};
    snprintf(counts.application.name, sizeof counts.application.name, "%s", name);
    struct kiln_counts_file file;
    if (!kiln_counts_open(&file, ".", KILN_COUNTS_CREATE))
        return false;
    const bool added = kiln_counts_add(file, &counts);
    kiln_counts_close(file);
    return added;
}

static struct kiln_counts_file opened(void)
{
    struct kiln_counts_file file;
    cr_assert(kiln_counts_open(&file, ".", KILN_COUNTS_CREATE));
    return file;
}

/* Of all applications, if `name` is NULL. No hit may be counted in part. */
static uint64_t hits_of(const char *name)
{
    struct totals totals;
    cr_assert_eq(totals_read(&totals, ".", name, &arena, NULL), KILN_OK);
    cr_assert_eq(counts_saved(&totals.all), 7 * (int64_t)counts_hits(&totals.all));
    cr_assert_eq(counts_misses(&totals.all), 0);
    return counts_hits(&totals.all);
}

static off_t file_size(void)
{
    struct stat info;
    cr_assert_eq(stat(kiln_counts_path(".", &arena), &info), 0);
    return info.st_size;
}

static struct kiln_key key_of(unsigned number)
{
    return kiln_key_of_text(kiln_arena_format(&arena, "%u", number));
}

enum {
    PROCESSES = 4,
    THREADS = 4,
    HITS_EACH = 300
};

static void *add_hits(void *unused)
{
    for (unsigned i = 0; i < HITS_EACH; i++)
        add_hit("crowd", 1);
    return unused;
}

Test(counts, threads_and_processes_at_once_lose_none)
{
    for (unsigned i = 0; i < PROCESSES; i++) {
        if (fork())
            continue;
        pthread_t threads[THREADS];
        for (unsigned j = 0; j < THREADS; j++)
            pthread_create(&threads[j], NULL, add_hits, NULL);
        for (unsigned j = 0; j < THREADS; j++)
            pthread_join(threads[j], NULL);
        _exit(0);
    }
    while (wait(NULL) > 0)
        ;
    cr_assert_eq(hits_of("crowd"), (uint64_t)PROCESSES * THREADS * HITS_EACH);
}

Test(counts, a_killed_writer_loses_nothing_that_it_had_counted)
{
    uint64_t before = 0;
    for (unsigned round = 0; round < 8; round++) {
        int done[2];
        cr_assert_eq(pipe(done), 0);
        const pid_t child = fork();
        if (!child) {
            while (add_hit("killed", 1) && write(done[1], "", 1) == 1)
                ;
            _exit(1);
        }
        close(done[1]);
        uint64_t told = 0;
        for (char byte; read(done[0], &byte, 1) == 1;)
            if (++told == 1 + 3 * round)
                kill(child, SIGKILL);
        close(done[0]);
        waitpid(child, NULL, 0);
        const uint64_t added = hits_of(NULL) - before;
        cr_assert(added == told || added == told + 1);
        before += added;
    }
    cr_assert_leq(file_size(), KILN_TIMES_BYTES + KILN_COUNTS_LANE_BYTES, "a lock outlived it");
}

Test(counts, a_writer_that_is_stopped_holds_up_nobody)
{
    const struct kiln_counts_file stopped = opened();
    uint64_t lanes = 0;
    for (uint64_t offset = KILN_TIMES_BYTES; offset < KILN_COUNTS_BYTES;
         offset += KILN_COUNTS_PAGE_BYTES) {
        if ((offset - KILN_TIMES_BYTES) % KILN_COUNTS_LANE_BYTES == 0)
            lanes += add_hit("app", 1);
        cr_assert(kiln_counts_lock_page(stopped, offset));
    }
    cr_assert_eq(lanes, KILN_COUNTS_LANES);
    cr_assert_not(add_hit("app", 1));
    cr_assert_eq(hits_of("app"), KILN_COUNTS_LANES);
    kiln_counts_close(stopped);

    cr_assert(add_hit("other", 1));
    cr_assert_eq(totals_reset(".", "app", NULL), KILN_OK);
    cr_assert_eq(hits_of("app"), 0);
    cr_assert_eq(hits_of(NULL), 1);
}

Test(counts, thousands_of_applications_keep_the_total_and_the_latest_names)
{
    enum {
        APPLICATIONS = 3000
    };
    for (unsigned i = 1; i <= APPLICATIONS; i++) {
        cr_assert(add_hit(kiln_arena_format(&arena, "app%u", i), i));
        if (i % 20 == 0)
            cr_assert(add_hit("daily", i));
    }
    cr_assert_eq(hits_of(NULL), APPLICATIONS + APPLICATIONS / 20);
    cr_assert_eq(hits_of("daily"), APPLICATIONS / 20);
    cr_assert_eq(hits_of("app2990"), 1);
    cr_assert_eq(hits_of("app5"), 0);
    cr_assert_eq(hits_of(""), APPLICATIONS - 239);
    cr_assert_eq(file_size(), KILN_TIMES_BYTES + KILN_COUNTS_LANE_BYTES);
}

Test(counts, compile_times_fill_their_table_and_no_more)
{
    enum {
        FEW = 2000,
        MANY = 20000
    };
    const struct kiln_counts_file file = opened();
    for (unsigned i = 1; i <= MANY; i++) {
        kiln_compile_time_put(file, key_of(i), (uint64_t)i * 1000);
        for (unsigned j = i == FEW ? 1 : i; j <= i; j++)
            cr_assert_eq(kiln_compile_time_get(file, key_of(j)), (uint64_t)j * 1000);
    }
    cr_assert_eq(kiln_compile_time_get(file, key_of(0)), 0);
    kiln_counts_close(file);
    cr_assert_leq(file_size(), KILN_TIMES_BYTES);
}

/* tests/commands/counts.sh reads its counts. */
Test(counts, the_golden_file_has_its_compile_time)
{
    if (!getenv("ROOT"))
        cr_skip_test("ROOT does not name the checkout");
    uint8_t *bytes = kiln_arena_array(&arena, 1, KILN_TIMES_BYTES);
    gzFile golden =
        gzopen(kiln_arena_format(&arena, "%s/tests/golden/v1-counts.gz", getenv("ROOT")), "r");
    cr_assert_eq(gzread(golden, bytes, KILN_TIMES_BYTES), KILN_TIMES_BYTES);
    gzclose(golden);
    const struct kiln_counts_file file = opened();
    cr_assert(kiln_counts_write_at(file, bytes, KILN_TIMES_BYTES, 0));
    cr_assert_eq(kiln_compile_time_get(file, key_of(1)), 1234567000);
    kiln_counts_close(file);
}

Test(counts, a_limit_on_the_size_of_files_raises_no_signal)
{
    cr_assert(add_hit("app", 1));
    struct rlimit usual;
    cr_assert_eq(getrlimit(RLIMIT_FSIZE, &usual), 0);
    cr_assert_eq(setrlimit(RLIMIT_FSIZE, &(struct rlimit){1000, usual.rlim_max}), 0);
    const bool added = add_hit("app", 1);
    setrlimit(RLIMIT_FSIZE, &usual);
    cr_assert_not(added);
    cr_assert_eq(hits_of("app"), 1);
}

/* Flips a byte, fills a run, copies a page or a slot to another place, or cuts the file short. */
static size_t damage(uint8_t *bytes, size_t size, uint64_t *seed)
{
    size_t at = seeded_below(seed, size);
    while (at < size - 1 && !bytes[at])
        at++;
    const size_t unit = seeded_below(seed, 2) ? KILN_COUNTS_PAGE_BYTES : KILN_COUNTS_SLOT_BYTES;
    const size_t to = seeded_below(seed, size / unit) * unit;
    switch (seeded_below(seed, 4)) {
    case 0:
        bytes[at + seeded_below(seed, size - at < 200 ? size - at : 200)] ^=
            (uint8_t)(1 + seeded_below(seed, 255));
        return size;
    case 1:
        memset(bytes + at, (int)seeded_below(seed, 256), seeded_below(seed, size - at) % 9000);
        return size;
    case 2:
        memmove(bytes + to, bytes + at / unit * unit, unit);
        return size;
    default:
        return at + seeded_below(seed, size - at) % 300;
    }
}

Test(counts, damage_loses_counts_and_never_invents_any)
{
    enum {
        NAMES = 40,
        HITS = 3
    };
    for (unsigned i = 0; i < NAMES * HITS; i++)
        cr_assert(add_hit(kiln_arena_format(&arena, "app%u", i % NAMES), 1));
    const struct kiln_counts_file file = opened();
    for (unsigned i = 0; i < NAMES; i++)
        kiln_compile_time_put(file, key_of(i), 5000);
    const size_t size = (size_t)file_size();
    uint8_t *whole = kiln_arena_array(&arena, 2, size), *copy = whole + size;
    cr_assert(kiln_counts_read_at(file, whole, size, 0));

    unsigned losses = 0;
    for (uint64_t round = 0, seed = 1; round < seeded_rounds(60); round++) {
        memcpy(copy, whole, size);
        const size_t left = damage(copy, size, &seed);
        cr_assert(kiln_system_resize(file.fd, 0) && kiln_counts_write_at(file, copy, left, 0));
        const char *name = kiln_arena_format(&arena, "app%u", seeded_below(&seed, NAMES));
        const uint64_t hits = hits_of(NULL);
        cr_assert(hits <= (uint64_t)NAMES * HITS && hits % HITS == 0);
        losses += hits < (uint64_t)NAMES * HITS;
        cr_assert(add_hit(name, 1));
        cr_assert_eq(hits_of(NULL), hits + 1);
        for (unsigned i = 0; i < NAMES; i++) {
            const uint64_t time = kiln_compile_time_get(file, key_of(i));
            cr_assert(time == 0 || time == 5000);
        }
    }
    cr_assert_gt(losses, 5);
    kiln_counts_close(file);
}
