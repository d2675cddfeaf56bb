/*
 * PoCL compiles a kernel again at its first launch in each shape, and runs `ld`, even from a
 * binary. Finishing adds code for the declared shapes to the binary, which has generic code for the
 * others. The bitcode stays, so that PoCL can make up for a file that is lost.
 */
#include "cache/system.h"
#include "compiler/counts/compile_times.h"
#include "compiler/drivers/driver.h"
#include "compiler/drivers/pocl_object.h"
#include "compiler/drivers/pocl_shape.h"
#include "compiler/print.h"
#include "compiler/worker/process.h"
#include "runtime/host/drivers/pocl_export.h"
#include "runtime/host/drivers/pocl_finish.h"
#include "runtime/host/drivers/pocl_folder.h"
#include "runtime/host/drivers/pocl_guard.h"
#include "runtime/host/loader.h"

#include <fnmatch.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

struct baking {
    struct session *session;
    const struct request *request;
    struct kiln_entry *entry;
    struct kiln_pocl_binary binary;
    const char *folder; /* the binary's, in PoCL's cache */
    struct kiln_arena *arena;
};

static struct kiln_bytes written(struct kiln_bytes binary)
{
    must_succeed(binary.size);
    return binary;
}

static void prepare(void)
{
    must_succeed(!setenv("POCL_KERNEL_CACHE", "1", 1));
    unsetenv("POCL_WORK_GROUP_SPECIALIZATION");
    unsetenv("POCL_BINARY_SPECIALIZE_WG");
}

/*
 * PoCL knows a program by its preprocessed text, which has no file names, comments or #warning. A
 * program that it finds in its cache gets the log of the first one with that text.
 */
static void forget_programs(const struct session *session, struct kiln_arena *arena)
{
    struct kiln_listing *listing = kiln_system_listing_open(session->cache);
    if (!listing)
        return;
    for (const char *name; (name = kiln_system_listing_next(listing));)
        if (!fnmatch("[A-P][A-P]", name, 0)) /* the first byte of a hash */
            kiln_system_remove_tree(FORMAT(arena, "%s/%s", session->cache, name));
    kiln_system_listing_close(listing);
}

/* PoCL compiles only what its cache lacks. */
static void reuse(cl_program program, struct kiln_bytes earlier, const struct session *session,
                  struct kiln_arena *arena)
{
    const struct kiln_pocl_library *library =
        kiln_pocl_library_of(&kiln_loader, session->device.id);
    struct kiln_pocl_binary binary;
    if (!library || kiln_pocl_binary_read(&binary, earlier, arena) != KILN_OK)
        return;
    struct kiln_pocl_file *bitcode = kiln_pocl_root_file(&binary, KILN_POCL_BITCODE);
    if (bitcode)
        *bitcode = (struct kiln_pocl_file){KILN_POCL_NO_BITCODE, {0}};
    char folder[PATH_MAX];
    kiln_pocl_program_folder(folder, library, program);
    kiln_pocl_folder_fill(folder, &binary);
}

/*
 * An export compiles the shapes in POCL_BINARY_SPECIALIZE_WG for every kernel, and PoCL 3.1 reads
 * that variable once in a process. So a forked child, which starts no kernel, exports a binary of
 * this kernel alone. The code is then in the cache.
 */
static void compile_shapes(const struct baking *baking, struct kiln_pocl_kernel *kernel,
                           const struct kiln_texts *shapes)
{
    struct kiln_pocl_binary alone = baking->binary;
    alone.kernels.items = kernel;
    alone.kernels.count = 1;
    struct kiln_bytes bytes = written(kiln_pocl_binary_write(&alone, baking->arena));
    const char *list = texts_join(shapes, ",", baking->arena);
    const pid_t child = fork();
    if (child) {
        if (child > 0)
            waitpid(child, NULL, 0);
        return;
    }
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    close(WORKER_CHANNEL);
    setenv("POCL_BINARY_SPECIALIZE_WG", list, 1);
    cl_int code;
    cl_program program =
        kiln_build_binaries(&kiln_loader, baking->session->context, 1, &baking->session->device.id,
                            &bytes.size, &bytes.data, baking->request->options, &code);
    size_t size;
    _exit(!program ||
          kiln_loader.clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL));
}

static bool add_shape(const struct baking *baking, struct kiln_pocl_kernel *kernel,
                      const char *shape)
{
    /* Long kernel names are clipped in file names, so the generic file shows the spelling. */
    const char *generic = kernel->files.items[0].name, *middle = strstr(generic, KILN_POCL_GENERIC);
    const char *name = FORMAT(baking->arena, "%.*s/%s/%s", (int)(middle - generic), generic, shape,
                              middle + strlen(KILN_POCL_GENERIC));
    return kiln_pocl_add_code(&kernel->files, baking->folder, name, baking->arena);
}

static void note_unbaked(const struct baking *baking, const struct kiln_launch *launch,
                         const char *why)
{
    if (!baking->entry->note)
        baking->entry->note =
            FORMAT(baking->arena, "the launch of %s over %s gets no code of its own: %s",
                   launch->kernel, format_range(&launch->global).text, why);
}

static void bake_kernel(const struct baking *baking, struct kiln_pocl_kernel *kernel,
                        const struct kiln_kernel *described)
{
    struct kiln_launches launches = {0};
    struct kiln_texts shapes = {0}, baked = {0};
    KILN_EACH (const struct kiln_launch, declared, baking->request->launches) {
        if (strcmp(declared->kernel, kernel->name))
            continue;
        struct kiln_launch launch = *declared;
        const char *problem = pocl_shape_complete(&launch, described, baking->session);
        if (problem) {
            note_unbaked(baking, &launch, problem);
            continue;
        }
        PUSH(baking->arena, launches, launch);
        PUSH(baking->arena, shapes, pocl_shape_name(&launch, baking->arena));
    }
    if (!shapes.count)
        return;
    kiln_texts_sort(&shapes);
    compile_shapes(baking, kernel, &shapes);
    KILN_EACH (const char *, shape, shapes)
        if (add_shape(baking, kernel, *shape))
            PUSH(baking->arena, baked, *shape);
    KILN_EACH (const struct kiln_launch, launch, launches) {
        if (texts_contain(&baked, pocl_shape_name(launch, baking->arena)))
            PUSH(baking->arena, baking->entry->baked, *launch);
        else
            note_unbaked(baking, launch, "PoCL failed to compile it");
    }
}

/* A source build's bitcode names a temporary file. A link names none, so two builds are the same.
 */
static struct kiln_bytes relink(struct kiln_bytes bitcode, const struct session *session,
                                struct kiln_arena *arena)
{
    const struct kiln_builder builder = {&kiln_loader, session->context, &session->device.id, 1};
    cl_program program = kiln_loader.clCreateProgramWithBinary(
        builder.context, 1, builder.devices, &bitcode.size, &bitcode.data, NULL, NULL);
    if (!program)
        return bitcode;
    const struct kiln_bytes linked = kiln_pocl_bitcode_of(program, &builder, arena);
    kiln_loader.clReleaseProgram(program);
    return linked.size ? linked : bitcode;
}

static void finish(struct reply *reply, struct session *session, const struct request *request,
                   struct kiln_arena *arena)
{
    struct baking baking = {session, request, &reply->entry, .arena = arena};
    const kiln_status status = kiln_pocl_binary_read(&baking.binary, reply->binary, arena);
    must_succeed(status != KILN_ERROR_MEMORY);
    struct kiln_pocl_file *bitcode =
        status == KILN_OK ? kiln_pocl_root_file(&baking.binary, KILN_POCL_BITCODE) : NULL;
    if (!bitcode) {
        reply->entry.note = "not finished: Kiln does not know this PoCL's binary format";
        return;
    }
    baking.folder = FORMAT(arena, "%s/%s", session->cache, baking.binary.folder);
    if (!kiln_pocl_keep_generic(&baking.binary, baking.folder, arena)) {
        reply->entry.note = "not finished: Kiln finishes binaries for PoCL's CPU devices only";
        return;
    }
    const struct stopwatch launching = stopwatch_start();
    KILN_EACH (struct kiln_pocl_kernel, kernel, baking.binary.kernels)
        KILN_EACH (const struct kiln_kernel, described, reply->entry.kernels)
            if (!strcmp(described->name, kernel->name))
                bake_kernel(&baking, kernel, described);
    reply->compile_time += stopwatch_read(launching);

    baking.binary.preferred_multiple =
        kiln_pocl_preferred_multiple(&kiln_loader, session->device.id);
    bitcode->contents = relink(bitcode->contents, session, arena);
    const bool fully = request->finishing != FINISH_KEEPING_IR;
    reply->binary = written(
        (fully ? kiln_pocl_write_finished : kiln_pocl_write_specialised)(&baking.binary, arena));
    reply->entry.state = fully ? KILN_ENTRY_FINISHED : KILN_ENTRY_SPECIALISED;
}

const struct driver driver_pocl = {
    .finishing = "machine code, specialised for the declared launches",
    .revision = 3,
    .bakes_launches = true,
    .prepare = prepare,
    .read_object = pocl_read_object,
    .forget_programs = forget_programs,
    .reuse = reuse,
    .finish = finish,
};
