/*
 * startup BUNDLE DEVICE ROUNDS FOLDER RESULT.json
 *
 * `kiln bench` with two changes on PoCL. The plain binaries come from the real poclcc, where it is
 * installed. And the same launches also run on binaries for which no launch was declared.
 */
#include "cache/file.h"
#include "cache/output.h"
#include "compiler/bench/rivals.h"
#include "compiler/bench/workload.h"
#include "compiler/drivers/driver.h"
#include "compiler/serve.h"
#include "compiler/worker/devices.h"
#include "tests/bench/require.h"

#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define POCLCC "/usr/bin/poclcc"

static struct kiln_bytes run_poclcc(const struct step *step, const char *folder,
                                    struct kiln_arena *arena)
{
    char *source = FORMAT(arena, "%s/poclcc.cl", folder);
    char *output = FORMAT(arena, "%s/poclcc.bin", folder);
    char *options = FORMAT(arena, "%s", variant_options(step->program, step->variant, arena));
    char *words[] = {POCLCC, "-b", options, "-o", output, source, NULL};
    require(kiln_output_save(source, kiln_text_bytes(step->program->text), &error));
    pid_t child;
    int status;
    if (posix_spawn(&child, POCLCC, NULL, NULL, words, environ) || waitpid(child, &status, 0) < 0 ||
        status)
        require_no("poclcc failed");
    struct kiln_bytes binary;
    require(kiln_file_read(&binary, output, arena, &error));
    return binary;
}

static void pack_poclcc(const char *path, struct library *library, const struct device *device,
                        const char *folder)
{
    isolate_drivers(FORMAT(&library->arena, "%s/poclcc", folder));
    struct kiln_writer *writer;
    require(kiln_writer_create(&writer, path, 0, 0600, &error));
    const struct workload steps = workload_of(library, device->key);
    KILN_EACH (const struct step, step, steps) {
        const struct kiln_key key = kiln_entry_key(step->variant->key, device->key);
        if (!kiln_writer_has(writer, KILN_BINARIES, key))
            require(kiln_writer_add(writer, KILN_BINARIES, key,
                                    run_poclcc(step, folder, &library->arena), &error));
    }
    require(kiln_writer_commit(writer, false, &error));
    struct stat packed;
    if (!stat(path, &packed))
        fprintf(stderr, "poclcc's binaries take %lld bytes.\n", (long long)packed.st_size);
    kiln_writer_free(writer);
}

static void enter_rivals(struct contest *contest, struct library *library, struct device *device,
                         struct pool *pool, unsigned jobs)
{
    struct kiln_arena *arena = &library->arena;
    for (size_t i = 0; i < RIVAL_COUNT; i++) {
        PUSH(arena, contest->contenders, rivals[i]);
        contest->contenders.items[i].binaries = contest->bundle;
    }
    struct contender *plain = &contest->contenders.items[RIVAL_PLAIN];
    const bool pocl = driver_of(&device->target) == &driver_pocl;
    plain->binaries = FORMAT(arena, "%s/plain.kiln", pool_scratch(pool));
    if (pocl && !access(POCLCC, X_OK)) {
        plain->description = "binaries made by poclcc";
        pack_poclcc(plain->binaries, library, device, pool_scratch(pool));
    } else {
        require(rivals_build(plain->binaries, library, device, FINISH_NOTHING, pool, jobs, &error));
    }
    if (!pocl)
        return;

    const struct contender generic = {
        "undeclared", "as floor, with no launch declared", METHOD_BINARIES,
        .binaries = FORMAT(arena, "%s/generic.kiln", pool_scratch(pool))};
    KILN_EACH (struct program *, program, library->programs)
        KILN_EACH (struct kiln_variant, variant, (*program)->variants)
            variant->launches.count = 0;
    require(rivals_build(generic.binaries, library, device, FINISH_FULLY, pool, jobs, &error));
    PUSH(arena, contest->contenders, generic);
}

int main(int argc, char **argv)
{
    serve_if_worker(argc, argv);
    if (argc != 6 || atoi(argv[3]) < 1) {
        print_problem("run this through tests/bench/run");
        return EXIT_USAGE;
    }
    const unsigned jobs = (unsigned)sysconf(_SC_NPROCESSORS_ONLN);
    const char *filter = argv[2];
    struct library library = {0};
    struct pool *pool;
    struct devices devices;
    require(library_load(&library, argv[1], NULL, &error));
    require(pool_create(&pool, (struct pool_settings){jobs, 0, argv[4]}, &error));
    require(devices_find(&devices, pool, (struct kiln_texts){&filter, 1}, &library.arena, &error));

    struct contest contest = {argv[1], devices.items, (unsigned)atoi(argv[3]), .quiet = true};
    enter_rivals(&contest, &library, devices.items, pool, jobs);
    require(contest_run(&contest, pool, &library.arena, &error));
    pool_free(pool);
    contest_print(&contest);

    json_t *result = contest_json(&contest);
    const bool passed = !json_dump_file(result, argv[5], JSON_INDENT(2)) &&
                        json_is_true(json_object_get(result, "results_equal"));
    json_decref(result);
    library_release(&library);
    return passed ? EXIT_DONE : EXIT_FAILED;
}
