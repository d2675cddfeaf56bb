#include "compiler/machine/make.h"

#include "cache/fail.h"
#include "cache/file.h"
#include "cache/output.h"
#include "compiler/build/build.h"
#include "compiler/print.h"
#include "compiler/worker/devices.h"
#include "runtime/host/machine.h"

#include <fcntl.h>
#include <kiln/kiln.h>
#include <stdlib.h>
#include <sys/sendfile.h>
#include <unistd.h>

struct making {
    struct builder_job job;
    const struct update_settings *settings;
    struct kiln_bytes start_code;
    const char *earlier; /* a sound build by the same driver, or NULL */
    int output; /* root's file: root never opens one that the builder could have replaced */
    struct machine_build build;
};

static kiln_status copy_file(int to, const char *from, kiln_error **error)
{
    const int fd = kiln_system_open(from);
    ssize_t sent = fd < 0 ? -1 : 1;
    while (sent > 0)
        sent = sendfile(to, fd, NULL, 1 << 30);
    const kiln_status status = sent ? KILN_FAIL_ERRNO(error, "copy", from) : KILN_OK;
    if (fd >= 0)
        close(fd);
    return status;
}

static const char *summarise_failures(const struct build_result *result, struct kiln_arena *arena)
{
    KILN_EACH (const struct build_remark, remark, result->remarks)
        if (remark->fatal)
            return FORMAT(arena, "%zu error%s, the first in %s: %s", result->failed,
                          plural(result->failed), variant_label(remark->variant, arena),
                          remark->message);
    return "";
}

/* The binaries that a bundle came with are not reused: they may have been finished otherwise. */
static kiln_status compile(struct making *making, const char *output, struct kiln_arena *arena,
                           kiln_error **error)
{
    const struct update_settings *given = making->settings;
    const struct build_settings settings = {.output = output,
                                            .level = KILN_DEFAULT_LEVEL,
                                            .jobs = given->jobs,
                                            .finishing = FINISH_FULLY,
                                            .prune = true,
                                            .driver_code = true, /* it stays on this machine */
                                            .keep_going = true,
                                            .quiet = given->quiet};
    struct library library = {0};
    struct build_result result = {0};
    struct pool *pool = NULL;
    struct devices devices;
    kiln_status status = library_load(&library, making->build.bundle, NULL, error);
    kiln_bundle_close(library.bundle);
    library.bundle = NULL;
    if (status == KILN_OK)
        status =
            pool_create(&pool, (struct pool_settings){given->jobs, given->timeout, NULL}, error);
    if (status == KILN_OK) {
        pool_give_start_code(pool, making->start_code);
        status = devices_find(&devices, pool, (struct kiln_texts){0}, arena, error);
    }
    if (status == KILN_OK)
        status = build_library(&result, &library, devices, pool, &settings, error);
    pool_free(pool);
    making->build.binaries = result.built + result.reused;
    making->build.problem = summarise_failures(&result, arena);
    KILN_EACH (const struct compile_time, time, result.times)
        PUSH(arena, making->build.times, *time);
    kiln_arena_release(&result.arena);
    library_release(&library);
    return status;
}

static void run_making(struct builder_job *job, const char *folder, struct kiln_arena *arena)
{
    struct making *making = (struct making *)job;
    const char *output = FORMAT(arena, "%s/build.kiln", folder);
    if (making->earlier) {
        const int fd = kiln_system_create(output, 0600);
        copy_file(fd, making->earlier, NULL);
        close(fd);
    }
    kiln_error *error = NULL;
    if (compile(making, output, arena, &error) != KILN_OK ||
        copy_file(making->output, output, &error) != KILN_OK) {
        making->build.file = "";
        making->build.problem = kiln_error_message(error);
    }
}

/* The name covers all that decides the binaries, so a name never comes to mean other ones. */
static const char *name_file(const struct machine_build *build, struct kiln_arena *arena)
{
    struct kiln_key key = kiln_key_of_pair(KILN_KEY_LOCAL, build->contents, build->driver);
    key = kiln_key_of_pair(KILN_KEY_LOCAL, key, kiln_key_of_text(build->version));
    const char *name = kiln_base_name(build->bundle);
    const size_t stem = strlen(name) - strlen(".kiln");
    return FORMAT(arena, "%.*s-%s.kiln", stem < 100 ? (int)stem : 100, name,
                  kiln_key_to_text(key).text);
}

/* A killed update may have left the very file, with no record of it. */
static const char *find_earlier(const struct machine_build *build,
                                const struct machine_build *earlier, struct kiln_arena *arena)
{
    const char *path = index_path(build->file, arena);
    if (access(path, F_OK) && earlier && *earlier->file &&
        kiln_key_equal(earlier->driver, build->driver))
        path = index_path(earlier->file, arena);
    return access(path, F_OK) ? NULL : path;
}

/* Returns why there is no file, or NULL. */
static const char *make_file(struct making *making, const struct machine_driver *driver,
                             const struct builder *builder, struct kiln_arena *arena)
{
    struct kiln_output output;
    kiln_error *error = NULL;
    const char *problem = NULL;
    if (kiln_output_open(&output, index_path(making->build.file, arena), 0644, &error) == KILN_OK) {
        making->output = output.fd;
        problem = builder_run(builder, &making->job, arena);
        if (!problem && !*making->build.file)
            problem = making->build.problem;
        if (!problem && kiln_driver_files_changed(driver->files))
            problem = "the driver changed meanwhile";
        if (!problem)
            kiln_output_commit(&output, true, &error);
    }
    if (error)
        problem = FORMAT(arena, "%s", kiln_error_message(error));
    kiln_error_free(error);
    kiln_output_close(&output);
    return problem;
}

/*
 * Those just measured, and the earlier ones of entries that were reused. An image that is to be
 * reproducible gets none.
 */
static struct compile_times gather_times(const char *name, struct compile_times measured,
                                         const struct machine_build *earlier,
                                         struct kiln_arena *arena)
{
    struct compile_times times = {0};
    struct kiln_bundle *file;
    if (getenv("SOURCE_DATE_EPOCH") ||
        kiln_machine_open(&file, index_path(name, arena), NULL) != KILN_OK)
        return times;
    struct kiln_map seen = {0};
    const struct compile_times lists[] = {measured, earlier ? earlier->times : times};
    struct kiln_blob row;
    for (size_t i = 0; i < KILN_COUNT(lists); i++)
        KILN_EACH (const struct compile_time, time, lists[i])
            if (set_add(&seen, time->entry) &&
                kiln_bundle_find(&row, file, KILN_ENTRIES, time->entry, NULL) == KILN_OK)
                PUSH(arena, times, *time);
    kiln_map_release(&seen);
    kiln_bundle_close(file);
    return times;
}

struct machine_build make_build(const struct installed_bundle *bundle,
                                const struct machine_driver *driver,
                                const struct machine_build *earlier, const struct builder *builder,
                                const struct update_settings *settings, struct kiln_arena *arena)
{
    struct machine_build build = {.bundle = bundle->path,
                                  .vendor = driver->vendor,
                                  .contents = bundle->contents,
                                  .driver = driver->key,
                                  .version = KILN_VERSION};
    build.file = name_file(&build, arena);
    struct making making = {
        .job = {driver->library, 0, run_making, &making.build, &machine_build_schema},
        .settings = settings,
        .start_code = driver->start_code,
        .earlier = settings->force ? NULL : find_earlier(&build, earlier, arena),
        .build = build};
    const char *problem = make_file(&making, driver, builder, arena);
    if (problem) {
        build.file = "";
        build.problem = problem;
    } else {
        build.binaries = making.build.binaries;
        build.problem = making.build.problem;
        build.times = gather_times(build.file, making.build.times, earlier, arena);
    }
    return build;
}
