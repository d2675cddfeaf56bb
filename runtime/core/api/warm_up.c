/* A warm-up: which variants lack a binary, in what order they are built, and who is told. */
#include "cache/fail.h"
#include "cache/unit/label.h"
#include "runtime/core/api/slots.h"
#include "runtime/core/catalog/winner.h"
#include "runtime/core/local/lookup.h"
#include "runtime/core/local/store.h"
#include "runtime/core/local/warm.h"
#include "runtime/core/opencl/build.h"
#include "runtime/core/resolve/load.h"
#include "runtime/core/settings.h"

struct warm_job {
    struct warm_job *next;
    struct kiln_variant variant;
    struct kiln_bundle *bundle; /* that declares it; NULL for one that the cache has noted */
    struct kiln_key file;       /* of the cache's entry that has noted it */
    const char *lacking;        /* an extension, or NULL */
    const char *untuned;        /* a winner's options without its macros, or NULL */
    bool listed;
    bool put_off; /* to the end, since an earlier warm-up did not get past it */
};

struct warm_up {
    struct kiln_warming warming;
    struct kiln_arena arena;
    struct warm_job *first, **end;
    size_t total;
    struct kiln_map jobs; /* by variant key; those that need no work also by their entry's */
    bool out_of_memory;

    kiln_progress_callback *callback;
    void *user;
    size_t done;
    kiln_error *failure; /* of the first variant that is needed and has none */
    bool failed;
};

/* Reads a job's program and contents from its own bundle: another may have that name too. */
static kiln_status read_job(struct kiln_wanted *out, const struct warm_up *warm,
                            const struct warm_job *job, struct kiln_arena *arena,
                            kiln_error **error)
{
    const struct kiln_bundle *bundle = job->bundle;
    const kiln_status status = bundle ? KILN_OK
                                      : kiln_local_read(&bundle, &warm->warming.resolver->local,
                                                        job->file, false, arena, error);
    if (status != KILN_OK)
        return status;
    const struct kiln_resolver alone = {.bundles = (struct kiln_bundle **)&bundle,
                                        .bundle_count = 1};
    const struct kiln_catalog catalog = {&alone, .arena = arena};
    const kiln_status keyed =
        kiln_catalog_program(out, &catalog, job->variant.program, job->variant.options, error);
    return keyed == KILN_OK ? kiln_catalog_source(out, &catalog, error) : keyed;
}

/* ---- Finding the work ------------------------------------------------------------------------*/

/* Whether a start would get a binary, or a failure that is stored. */
static bool is_served(struct warm_up *warm, struct warm_job *job)
{
    struct kiln_arena arena = {0};
    struct kiln_resolver resolver = *warm->warming.resolver;
    resolver.flags &= ~(uint64_t)KILN_FLAG_STRICT; /* here a build can take a binary's place */
    struct kiln_wanted wanted;
    struct kiln_hit hit = {.device = warm->warming.device};
    struct kiln_load load = {KILN_TEST_BY_LOADING, resolver.cl, warm->warming.context,
                             .wanted = &wanted};
    struct kiln_lookup lookup = {job->variant.key, .program_name = "", .hits = {&hit, 1},
                                 .unread = true};
    if (resolver.flags & KILN_FLAG_CHECK && read_job(&wanted, warm, job, &arena, NULL) == KILN_OK &&
        kiln_unit_is_executable(&wanted.unit)) {
        load.options = wanted.unit.options;
        lookup.test = &load.test;
        lookup.unread = false;
    }
    struct kiln_lookup_result result;
    warm->out_of_memory |= kiln_resolve(&result, &resolver, &lookup, &arena) != KILN_OK;
    if (load.program)
        resolver.cl->clReleaseProgram(load.program);
    if (result.origin == KILN_ORIGIN_CACHE) {
        kiln_warm_count(&warm->warming, hit.cached->size);
        warm->out_of_memory |= !kiln_map_put(&warm->jobs, hit.entry_key, job);
    }
    kiln_arena_release(&arena);
    return result.origin != KILN_ORIGIN_SOURCE;
}

static void append_job(struct warm_up *warm, struct warm_job *job)
{
    job->next = NULL;
    *warm->end = job;
    warm->end = &job->next;
}

/* A key gets one job at most. With `missed`, a program has had to build it, whatever is there. */
static void add_job(struct warm_up *warm, const struct warm_job *model, bool missed)
{
    const struct kiln_variant *variant = &model->variant;
    const char *lacking = NULL;
    KILN_EACH (const char *, extension, variant->required_extensions)
        if (!kiln_target_has_extension(&warm->warming.device->target, *extension))
            lacking = *extension;
    struct warm_job *job = lacking ? NULL : kiln_map_get(&warm->jobs, variant->key);
    if (job) {
        job->variant.optional &= variant->optional;
    } else if ((job = kiln_arena_array(&warm->arena, 1, sizeof *job)) &&
               (lacking || kiln_map_put(&warm->jobs, variant->key, job))) {
        *job = *model;
        job->lacking = lacking;
        missed = missed || !is_served(warm, job);
    } else {
        warm->out_of_memory = true;
        return;
    }
    if (missed && !job->listed) {
        job->listed = true;
        append_job(warm, job);
        warm->total++;
    }
}

/* The variant that a request gets with these options, on a device or with the defaults. */
static kiln_status choose_candidate(struct kiln_wanted *out, struct warm_up *warm,
                                    const struct warm_job *job, const struct kiln_target *target)
{
    const struct kiln_catalog catalog = {warm->warming.resolver, NULL, &warm->arena, target};
    return kiln_catalog_program(out, &catalog, job->variant.program, job->untuned, NULL);
}

/* Whether a candidate is the one that this device gets. */
static bool is_winner(struct warm_up *warm, struct warm_job *job)
{
    const struct kiln_variant *variant = &job->variant;
    struct kiln_program program;
    struct kiln_wanted chosen;
    if (kiln_bundle_get_program(&program, job->bundle, kiln_key_of_text(variant->program),
                                &warm->arena, NULL) != KILN_OK ||
        !program.candidates.count)
        return true;
    char *untuned = kiln_arena_format(&warm->arena, " %s", variant->options);
    for (char *word = untuned; word && (word = strstr(word, " -D")); word++)
        if (kiln_candidate_sets(program.candidates.items[0], word + 3))
            memset(word + 1, ' ', strcspn(word + 1, " "));
    job->untuned = untuned;
    return choose_candidate(&chosen, warm, job, &warm->warming.device->target) != KILN_OK ||
           kiln_key_equal(chosen.key, variant->key);
}

static kiln_status add_declared(struct warm_up *warm, struct kiln_bundle *bundle,
                                kiln_error **error)
{
    for (uint64_t at = 0; at < kiln_bundle_count(bundle, KILN_VARIANTS); at++) {
        struct warm_job job = {.bundle = bundle};
        const kiln_status status =
            kiln_bundle_variant_at(&job.variant, bundle, at, &warm->arena, error);
        if (status != KILN_OK)
            return status;
        if (!job.variant.candidate || is_winner(warm, &job))
            add_job(warm, &job, false);
    }
    return KILN_OK;
}

/* An entry that is this device's, or was before its driver changed. */
static void add_noted(struct warm_up *warm, const struct kiln_local_file *file)
{
    const struct kiln_device *device = warm->warming.device;
    struct kiln_arena arena = {0};
    struct warm_job job = {.file = file->key};
    struct kiln_bundle *entry;
    struct kiln_target target;
    if (kiln_local_open(&entry, file->path, NULL) != KILN_OK)
        return;
    /* With `may_fail` the program's own build failed, and no binary may stand for that. */
    if (kiln_bundle_count(entry, KILN_VARIANTS) == 1 &&
        kiln_bundle_variant_at(&job.variant, entry, 0, &warm->arena, NULL) == KILN_OK &&
        !job.variant.may_fail) {
        if (kiln_key_equal(file->key, kiln_entry_key(job.variant.key, device->key))) {
            if (!kiln_bundle_count(entry, KILN_BINARIES) ||
                kiln_cached_changed_file(entry, file->key, device, &arena))
                add_job(warm, &job, !kiln_bundle_count(entry, KILN_ENTRIES));
        } else if (kiln_bundle_target_at(&target, entry, 0, &arena, NULL) == KILN_OK &&
                   !strcmp(target.platform_name, device->target.platform_name) &&
                   !strcmp(target.device_name, device->target.device_name)) {
            add_job(warm, &job, false);
        }
    }
    kiln_bundle_close(entry);
    kiln_arena_release(&arena);
}

static kiln_status find_jobs(struct warm_up *warm, kiln_error **error)
{
    const struct kiln_resolver *resolver = warm->warming.resolver;
    struct kiln_local_files files;
    kiln_status status = kiln_local_list(&files, &resolver->local, &warm->arena, error);
    for (size_t i = 0; status == KILN_OK && i < resolver->bundle_count; i++)
        status = add_declared(warm, resolver->bundles[i], error);
    for (size_t i = 0; status == KILN_OK && i < files.count; i++)
        if (!files.items[i].temporary && !kiln_map_get(&warm->jobs, files.items[i].key))
            add_noted(warm, &files.items[i]);
    return status == KILN_OK && warm->out_of_memory ? KILN_FAIL_MEMORY(error) : status;
}

/* ---- Doing it --------------------------------------------------------------------------------*/

static kiln_warm_answer tell_caller(const struct warm_up *warm, kiln_progress *progress)
{
    progress->done = warm->done;
    progress->total = warm->total;
    return warm->callback ? warm->callback(progress, warm->user) : KILN_WARM_GO_ON;
}

/* Why the job is not for this device or for a warm-up, or NULL. */
static const char *why_skipped(const struct warm_up *warm, const struct warm_job *job,
                               const struct kiln_wanted *wanted)
{
    const struct kiln_warming *warming = &warm->warming;
    if (wanted->unkeyable)
        return wanted->unkeyable;
    if (!kiln_key_equal(wanted->key, job->variant.key))
        return "another release of Kiln stored it under another key";
    if (wanted->unit.form == KILN_FORM_IL &&
        !kiln_device_takes_il(warming->resolver->cl, warming->device->id))
        return "the device takes no SPIR-V";
    return kiln_warm_obstacle(warming, &wanted->unit);
}

/* So that nothing is compiled only to be lost, or to push out what was compiled before it. */
static kiln_status check_cache(const struct kiln_warming *warming, kiln_error **error)
{
    const struct kiln_local *local = &warming->resolver->local;
    if (warming->device->doubt)
        return KILN_FAIL(error, KILN_ERROR_MISS, "no binary can be stored: %s",
                         warming->device->doubt);
    if (!kiln_store_may_write(warming->resolver, warming->device))
        return KILN_FAIL(error, KILN_ERROR_IO, "the program has entered a sandbox");
    if (warming->bytes + warming->largest > local->limit - local->limit / 8)
        return KILN_FAIL(error, KILN_ERROR_LIMIT, "%s is full: raise cache_limit", local->folder);
    return kiln_local_check_room(local, 0, error);
}

static kiln_status build_job(kiln_progress *progress, struct warm_up *warm,
                             const struct warm_job *job, struct kiln_wanted *wanted,
                             struct kiln_arena *arena, kiln_error **error)
{
    const kiln_status status = check_cache(&warm->warming, error);
    if (status != KILN_OK)
        return status;
    progress->outcome = KILN_WARM_STARTING;
    const kiln_warm_answer answer = tell_caller(warm, progress);
    progress->outcome = KILN_WARM_SKIPPED;
    if (answer != KILN_WARM_GO_ON)
        return answer == KILN_WARM_SKIP ? KILN_OK : KILN_ERROR_CANCELLED;
    return kiln_warm_variant(progress, &warm->warming, wanted, &job->variant, arena, error);
}

/* The default takes the place of a winner that does not build, as it does at a start. */
static void note_failure(struct warm_up *warm, const struct warm_job *job, kiln_progress *progress)
{
    struct warm_job other = *job;
    struct kiln_wanted usual;
    if (job->untuned && choose_candidate(&usual, warm, job, NULL) == KILN_OK &&
        !kiln_key_equal(usual.key, job->variant.key) &&
        kiln_bundle_get_variant(&other.variant, job->bundle,
                                kiln_declared_key(job->variant.program, usual.key), &warm->arena,
                                NULL) == KILN_OK) {
        other.listed = other.put_off = false;
        add_job(warm, &other, false);
        progress->optional = 1;
    }
    if (!progress->optional && !warm->failed) {
        const char *label =
            kiln_build_label(progress->program, kiln_key_to_text(job->variant.key).text,
                             progress->options, &warm->arena);
        kiln_error_set(&warm->failure, KILN_ERROR_BUILD, 0, progress->log, "%s: %s",
                       label ? label : progress->program, progress->detail);
    }
    warm->failed |= !progress->optional;
}

static kiln_status run_job(struct warm_up *warm, const struct warm_job *job, kiln_error **error)
{
    const struct kiln_variant *variant = &job->variant;
    const struct kiln_key_text key = kiln_key_to_text(variant->key);
    kiln_progress progress = {.outcome = KILN_WARM_SKIPPED,
                              .optional = variant->optional,
                              .program = variant->program,
                              .options = variant->options,
                              .key = key.text,
                              .detail = "",
                              .log = ""};
    struct kiln_arena arena = {0};
    struct kiln_wanted wanted;
    kiln_error *unread = NULL;
    kiln_status status = KILN_OK;
    const char *skipped = NULL;
    if (job->lacking) {
        skipped = kiln_arena_format(&arena, "the device lacks %s", job->lacking);
    } else if (read_job(&wanted, warm, job, &arena, &unread) != KILN_OK) {
        progress.outcome = KILN_WARM_FAILED;
        progress.detail = unread || job->bundle ? kiln_error_message(unread) : "it was evicted";
    } else if (!(skipped = why_skipped(warm, job, &wanted))) {
        status = build_job(&progress, warm, job, &wanted, &arena, error);
    }
    if (skipped)
        progress.detail = skipped;
    if (status == KILN_OK) {
        if (progress.outcome >= KILN_WARM_FAILED)
            note_failure(warm, job, &progress);
        warm->done++;
        if (tell_caller(warm, &progress) == KILN_WARM_CANCEL && warm->done < warm->total)
            status = KILN_ERROR_CANCELLED;
    }
    kiln_error_free(unread);
    kiln_arena_release(&arena);
    return status;
}

static kiln_status run_jobs(struct warm_up *warm, kiln_error **error)
{
    const struct kiln_warming *warming = &warm->warming;
    kiln_status status = KILN_OK;
    while (status == KILN_OK && warm->first) {
        struct warm_job *job = warm->first;
        if (!(warm->first = job->next))
            warm->end = &warm->first;
        if (!job->put_off && kiln_mark_exists(warming->resolver->local.folder,
                                              kiln_warm_mark(warming->device, job->variant.key))) {
            job->put_off = true;
            append_job(warm, job);
        } else {
            status = run_job(warm, job, error);
        }
    }
    if (status == KILN_ERROR_CANCELLED)
        return KILN_FAIL(error, status, "the warm-up was cancelled");
    if (status != KILN_OK || !warm->failed)
        return status;
    if (error) {
        *error = warm->failure;
        warm->failure = NULL;
    }
    return KILN_ERROR_BUILD;
}

kiln_status kiln_warm_up(kiln_runtime *runtime, kiln_progress_callback *progress, void *user,
                         kiln_error **error)
{
    if (!KILN_BEGIN_CALL(runtime, error))
        return KILN_ERROR_ARGUMENT;
    const struct kiln_resolver *resolver = &runtime->resolver;
    if (!resolver->local.folder)
        return KILN_FAIL(error, KILN_ERROR_ARGUMENT, "a warm-up needs a cache: set cache_dir");
    /* A watcher would take these builds for the program's own, and some are other programs'. */
    if (resolver->flags & KILN_FLAG_DISABLE || kiln_is_watched())
        return KILN_OK;
    struct warm_up warm = {
        {resolver, .context = runtime->context}, .callback = progress, .user = user};
    warm.end = &warm.first;
    warm.warming.device = kiln_device_now(&runtime->device, &warm.arena);
    kiln_status status = warm.warming.device ? find_jobs(&warm, error) : KILN_FAIL_MEMORY(error);
    if (status == KILN_OK)
        status = run_jobs(&warm, error);
    kiln_slots_forget_misses(runtime);
    kiln_error_free(warm.failure);
    kiln_map_release(&warm.jobs);
    kiln_arena_release(&warm.arena);
    return status;
}
