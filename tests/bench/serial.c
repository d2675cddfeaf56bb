/*
 * What `kiln build` is measured against, and on:
 *
 *     serial build INPUT DEVICE CACHE    compiles, finishes and verifies in turn, in one process
 *     serial repeat INPUT N FOLDER       writes a library that is N times as long to build
 */
#include "compiler/build/plan.h"
#include "compiler/drivers/driver.h"
#include "compiler/worker/check.h"
#include "compiler/worker/devices.h"
#include "tests/bench/require.h"

static void build_one(const struct job *job, struct session *session)
{
    struct kiln_arena arena = {0};
    const struct declarer *declarer = job->declarers->items;
    struct request request = {.options =
                                  variant_options(declarer->program, declarer->variant, &arena),
                              .unit = variant_unit(declarer->program, declarer->variant, &arena),
                              .launches = plan_launches(job, &(struct kiln_map){0}, &arena)};
    struct reply reply = {0};
    serve_compile(&reply, session, &request, &arena);
    require_no(reply.problem);
    request.entry = reply.entry;
    request.binary = reply.binary;
    request.spare = reply.spare;
    serve_check(&reply, session, &request, &arena);
    require_no(reply.problem);
    kiln_arena_release(&arena);
}

static void build(struct library *library, const char *filter, const char *cache)
{
    static struct session session;
    struct kiln_arena *arena = &session.arena;
    struct devices devices;
    isolate_drivers(session.cache = cache);
    require(devices_select(&devices, session_list_devices(arena), (struct kiln_texts){&filter, 1},
                           arena, &error));
    require_no(devices.count == 1 ? session_open(&session, devices.items->key) : "name one device");
    const struct jobs jobs = plan_jobs(library, devices, &(struct build_settings){0}, arena);
    KILN_EACH (const struct job, job, jobs)
        if (!job->missing)
            build_one(job, &session);
}

/* Each copy has a small kernel of its own, so that no cache in the driver knows it from another. */
static void repeat(struct library *library, int copies, const char *folder)
{
    struct kiln_arena *arena = &library->arena;
    KILN_EACH (struct program *, item, library->programs) {
        struct program *program = *item;
        const size_t count = program->variants.count;
        program->text =
            FORMAT(arena, "%skernel void COPY(global int *out) { *out = 0; }\n", program->text);
        for (size_t i = 0; i < count; i++) {
            struct kiln_variant variant = program->variants.items[i];
            const char *options = variant.options;
            for (int copy = 1; copy < copies; copy++) {
                variant.options = FORMAT(arena, "%s -DCOPY=copy%d", options, copy);
                PUSH(arena, program->variants, variant);
            }
        }
    }
    require(library_save(library, folder, &error));
}

int main(int argc, char **argv)
{
    if (argc != 5) {
        print_problem("run this through tests/bench/run");
        return EXIT_USAGE;
    }
    struct library library = {0};
    require(library_load(&library, argv[2], NULL, &error));
    if (!strcmp(argv[1], "repeat"))
        repeat(&library, atoi(argv[3]), argv[4]);
    else
        build(&library, argv[3], argv[4]);
    library_release(&library);
    return EXIT_DONE;
}
