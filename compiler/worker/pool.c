/*
 * A worker is idle or has one task, and stays in the list until its process has been stopped. The
 * pool never queues: a task starts at once, and the caller limits how many run. Unless the command
 * is interrupted, pool_wait() returns each task exactly once: with its reply, with its worker's
 * death, or because no worker would start. A worker is used again only after a success or a compile
 * error.
 */
#include "compiler/worker/pool.h"

#include "cache/file.h"
#include "cache/invariant.h"
#include "cache/system.h"
#include "compiler/code_folder.h"
#include "compiler/drivers/driver.h"
#include "compiler/drivers/start_code.h"
#include "compiler/drivers/target_kind.h"
#include "compiler/folder.h"
#include "compiler/interrupt.h"
#include "compiler/memory.h"
#include "compiler/worker/process.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>

/* Compilers leak, and their caches grow: a worker retires after this many tasks, or this long. */
enum {
    RETIRING_TASKS = 200,
    RETIRING_SECONDS = 30
};

/* What a listing has shown of a target. */
struct listed {
    struct kiln_key target;
    const char *vendors; /* the folder that lists just its driver, or NULL */
    const char *cache;   /* of the worker that listed it, which stays; or NULL */
};

struct worker {
    struct worker *next;
    struct process process;
    enum request_kind kind;
    struct kiln_key target;
    const char *cache; /* its own, or NULL */
    unsigned served;
    uint64_t born, started;
    struct task *task;    /* NULL while idle */
    const char *family;   /* that a listing is of, or "" */
    const char *listed;   /* of a lister that is kept: the cache that its targets name */
    bool narrowed;        /* it has only the driver of its target */
    struct request first; /* if so, a copy of its first request, in `arena` */
    struct kiln_arena arena;
};

struct pool {
    struct kiln_arena arena;
    struct pool_settings settings;
    const char *scratch;
    const char *hint;             /* at a cause of failures that lies in that folder, or "" */
    struct kiln_bytes start_code; /* that it was given */
    unsigned caches;
    unsigned listers; /* how many more of them may be kept */
    struct worker *workers;
    struct {
        struct listed *items;
        size_t count;
    } listed;
    struct {
        struct task **items;
        size_t count;
    } unstarted; /* tasks for which no worker would start */
};

kiln_status pool_create(struct pool **out, struct pool_settings settings, kiln_error **error)
{
    interrupts_hold();
    struct pool *pool = must(calloc(1, sizeof *pool));
    pool->settings = settings;
    const char *parent = code_folder_choose(settings.folder, &pool->arena);
    pool->hint = code_folder_hint(parent, &pool->arena);
    const kiln_status status = folder_make_scratch(&pool->scratch, parent, &pool->arena, error);
    *out = status == KILN_OK ? pool : NULL;
    if (!*out)
        pool_free(pool);
    return status;
}

void pool_give_start_code(struct pool *pool, struct kiln_bytes item)
{
    pool->start_code = item;
}

void pool_keep_listers(struct pool *pool)
{
    pool->listers = pool->settings.jobs;
}

const char *pool_scratch(const struct pool *pool)
{
    return pool->scratch;
}

/* For a worker whose process has been stopped. */
static void forget(struct pool *pool, struct worker *worker)
{
    struct worker **link = &pool->workers;
    while (*link && *link != worker)
        link = &(*link)->next;
    KILN_ASSERT(*link == worker);
    *link = worker->next;
    process_close(&worker->process);
    if (worker->cache)
        folder_remove(worker->cache);
    kiln_arena_release(&worker->arena);
    free(worker);
}

static void retire(struct pool *pool, struct worker *worker)
{
    process_stop(&worker->process);
    forget(pool, worker);
}

void pool_free(struct pool *pool)
{
    if (!pool)
        return;
    /* All at once: a GPU context takes a while to go. */
    for (const struct worker *worker = pool->workers; worker; worker = worker->next)
        process_kill(&worker->process);
    while (pool->workers)
        retire(pool, pool->workers);
    if (pool->scratch)
        folder_remove(pool->scratch);
    kiln_arena_release(&pool->arena);
    free(pool);
    interrupts_release();
}

static struct listed *find_listed(const struct pool *pool, struct kiln_key target)
{
    KILN_EACH (struct listed, listed, pool->listed)
        if (kiln_key_equal(listed->target, target))
            return listed;
    return NULL;
}

static void note_listing(struct pool *pool, struct worker *worker, const struct reply *reply)
{
    start_code_keep(worker->family, reply->binary);
    const char *cache = worker->cache;
    KILN_EACH (const struct device, device, reply->devices) {
        if (find_listed(pool, device->key))
            continue;
        struct listed listed = {device->key, .cache = cache};
        if (worker->kind == REQUEST_DEVICES && device->files.count)
            listed.vendors = vendors_narrow(
                (struct vendor_choice){.library = kiln_base_name(device->files.items->path)},
                pool->scratch, &pool->arena);
        PUSH(&pool->arena, pool->listed, listed);
        worker->cache = NULL;
    }
    if (!worker->cache && pool->listers) {
        pool->listers--;
        worker->listed = cache;
    }
}

static const char *vendors_for(const struct pool *pool, const struct task *task,
                               struct kiln_arena *arena)
{
    const char *family = task->request.family;
    const struct listed *listed = find_listed(pool, task->request.target);
    if (family && *family)
        return vendors_narrow(vendors_of_kind(target_kind_of(family)->driver), pool->scratch,
                              arena);
    return listed ? listed->vendors : vendors_narrow(task->vendors, pool->scratch, arena);
}

static struct worker *add_worker(struct pool *pool, const struct task *task)
{
    struct worker *worker = must(calloc(1, sizeof *worker));
    *worker = (struct worker){.next = pool->workers,
                              .kind = task->request.kind,
                              .target = task->request.target,
                              .born = kiln_system_nanoseconds()};
    if (!task->cache)
        worker->cache = FORMAT(&pool->arena, "%s/%u", pool->scratch, ++pool->caches);
    const char *cache = task->cache ? task->cache : worker->cache;
    const char *vendors = vendors_for(pool, task, &worker->arena);
    const struct kiln_texts variables = target_variables(task->request.family, &worker->arena);
    const struct listed *listed = find_listed(pool, worker->target);
    worker->narrowed = listed && listed->vendors;
    if (worker->narrowed)
        worker->first = request_copy(&task->request, &worker->arena);
    const bool made = !mkdir(cache, 0700) || errno == EEXIST;
    if (made && listed && listed->cache && worker->kind != REQUEST_MEASURE)
        share_start(listed->cache, cache);
    if (made && process_start(&worker->process, cache, vendors, variables))
        return pool->workers = worker;
    const int cause = errno;
    kiln_arena_release(&worker->arena);
    free(worker);
    errno = cause;
    return NULL;
}

/* A lister that was kept becomes an idle worker for the first of its targets that is asked for. */
static void assign_lister(struct pool *pool, const struct request *request)
{
    const struct listed *listed = find_listed(pool, request->target);
    for (struct worker *worker = pool->workers; listed && worker; worker = worker->next) {
        if (!worker->listed || worker->listed != listed->cache)
            continue;
        worker->listed = NULL;
        worker->kind = request->kind;
        worker->target = request->target;
    }
}

static struct worker *find_worker(struct pool *pool, const struct task *task)
{
    if (task->request.kind == REQUEST_DIAGNOSE)
        assign_lister(pool, &task->request);
    struct worker *other_idle = NULL;
    unsigned count = 0;
    for (struct worker *worker = pool->workers; worker; worker = worker->next) {
        if (worker->kind != task->request.kind || worker->listed)
            continue;
        count++;
        if (!worker->task && kiln_key_equal(worker->target, task->request.target))
            return worker;
        other_idle = worker->task ? other_idle : worker;
    }
    if (other_idle && count >= pool->settings.jobs)
        retire(pool, other_idle);
    return add_worker(pool, task);
}

static bool is_listing(enum request_kind kind)
{
    return kind == REQUEST_DEVICES || kind == REQUEST_TARGETS;
}

/* If the worker is gone, waiting for its reply finds that out. */
static void send_request(const struct pool *pool, struct worker *worker, struct request request)
{
    if (is_listing(request.kind)) {
        worker->family = FORMAT(&worker->arena, "%s", request.family ? request.family : "");
        request.start_code = pool->start_code.size
                                 ? pool->start_code
                                 : start_code_recall(worker->family, &worker->arena);
    }
    request_send(worker->process.channel, &request);
}

void pool_start(struct pool *pool, struct task *task)
{
    task->reply = (struct reply){.problem = "", .log = ""};
    task->crashed = false;
    struct worker *worker = find_worker(pool, task);
    if (!worker) {
        task->reply.problem = FORMAT(&task->arena, "cannot start a worker: %s", strerror(errno));
        PUSH(&pool->arena, pool->unstarted, task);
        return;
    }
    KILN_ASSERT(!worker->task);
    worker->task = task;
    task->first = !worker->served;
    worker->started = kiln_system_nanoseconds();
    send_request(pool, worker, task->request);
}

static double seconds_since(uint64_t start)
{
    return (double)(kiln_system_nanoseconds() - start) / 1e9;
}

static void report_death(struct pool *pool, struct worker *worker, bool timed_out)
{
    struct task *task = worker->task;
    const int status = process_stop(&worker->process);
    const char *problem =
        timed_out ? FORMAT(&task->arena, "the driver gave no answer in %u s (see --timeout)",
                           pool->settings.timeout)
        : WIFSIGNALED(status)
            ? FORMAT(&task->arena, "the driver crashed (%s)", strsignal(WTERMSIG(status)))
            : FORMAT(&task->arena, "the driver ended its process with status %d",
                     WEXITSTATUS(status));
    task->reply = (struct reply){.problem = problem,
                                 .log = process_take_output(&worker->process, &task->arena)};
    task->crashed = true;
    forget(pool, worker);
}

/*
 * A driver may use a library that another driver has brought along, and be another target alone.
 * Then its workers get all the drivers, as programs do.
 */
static void start_with_all_drivers(struct pool *pool, struct worker *worker)
{
    struct task *task = worker->task;
    const struct request given = task->request;
    struct kiln_arena arena = worker->arena;
    task->request = worker->first;
    worker->arena = (struct kiln_arena){0};
    find_listed(pool, worker->target)->vendors = NULL;
    retire(pool, worker);
    pool_start(pool, task);
    task->request = given;
    kiln_arena_release(&arena);
}

/* Returns NULL if the task has been started again. */
static struct task *collect(struct pool *pool, struct worker *worker, bool timed_out)
{
    struct task *task = worker->task;
    KILN_ASSERT(task);
    task->seconds = seconds_since(worker->started);
    if (timed_out || !reply_receive(&task->reply, worker->process.channel, &task->arena)) {
        report_death(pool, worker, timed_out);
        return task;
    }
    if (task->reply.absent && worker->narrowed) {
        start_with_all_drivers(pool, worker);
        return NULL;
    }
    if (is_listing(worker->kind))
        note_listing(pool, worker, &task->reply);
    if (worker->kind == REQUEST_MEASURE && !*task->reply.problem) {
        if (!process_await(&worker->process)) {
            report_death(pool, worker, false);
            return task;
        }
        task->seconds = seconds_since(worker->born);
    }
    const char *output = process_take_output(&worker->process, &task->arena);
    if (*task->reply.problem && !*task->reply.log)
        task->reply.log = output;
    worker->task = NULL;
    if (worker->listed)
        return task;
    /* Loading a bad binary can poison a driver's cache, so only a compile error is forgiven. */
    const bool reusable = !is_listing(worker->kind) && worker->kind != REQUEST_MEASURE &&
                          worker->kind != REQUEST_PROBE && !task->reply.last &&
                          (!*task->reply.problem || task->reply.compile_error);
    if (!reusable ||
        (++worker->served >= RETIRING_TASKS && seconds_since(worker->born) >= RETIRING_SECONDS))
        retire(pool, worker);
    return task;
}

/* Waits once. Returns a worker that has answered, died or run out of time; else NULL. */
static struct worker *poll_workers(const struct pool *pool, size_t busy, bool *timed_out)
{
    struct pollfd *watched = must(calloc(busy + 1, sizeof *watched));
    struct worker *oldest = NULL, *ready = NULL;
    size_t count = 0;
    for (struct worker *worker = pool->workers; worker; worker = worker->next) {
        if (!worker->task)
            continue;
        watched[count++] = (struct pollfd){worker->process.channel, POLLIN, 0};
        oldest = oldest && oldest->started < worker->started ? oldest : worker;
    }
    watched[count] = (struct pollfd){interrupt_descriptor(), POLLIN, 0};
    const unsigned timeout = pool->settings.timeout;
    const double left = oldest ? timeout - seconds_since(oldest->started) : 0;
    poll(watched, count + 1, !timeout ? -1 : left > 0 ? (int)(left * 1e3) + 1 : 0);

    count = 0;
    for (struct worker *worker = pool->workers; worker; worker = worker->next)
        if (worker->task && watched[count++].revents &&
            (!ready || worker->started < ready->started))
            ready = worker;
    free(watched);
    *timed_out = timeout && left <= 0 && ready != oldest;
    return *timed_out ? oldest : ready;
}

struct task *pool_wait(struct pool *pool)
{
    if (pool->unstarted.count && !interrupted())
        return pool->unstarted.items[--pool->unstarted.count];
    size_t busy = 0;
    for (const struct worker *worker = pool->workers; worker; worker = worker->next)
        busy += worker->task != NULL;
    while (busy && !interrupted()) {
        bool timed_out;
        struct worker *worker = poll_workers(pool, busy, &timed_out);
        if (!worker)
            continue;
        struct task *task = collect(pool, worker, timed_out);
        if (!task)
            return pool_wait(pool);
        if (*task->reply.problem && !task->reply.compile_error)
            task->reply.problem = FORMAT(&task->arena, "%s%s", task->reply.problem, pool->hint);
        return task;
    }
    return NULL;
}

void pool_run(struct pool *pool, struct task *task)
{
    pool_start(pool, task);
    const struct task *ended = pool_wait(pool);
    KILN_ASSERT(!ended || ended == task);
    if (!ended)
        task->reply.problem = "interrupted";
}
