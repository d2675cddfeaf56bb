#include "compiler/probe/run.h"

#include "cache/bundle/writer.h"
#include "cache/file.h"
#include "compiler/launch/data.h"
#include "compiler/opencl_error.h"
#include "compiler/probe/program.h"
#include "compiler/tree.h"
#include "runtime/core/resolve/load.h"
#include "runtime/host/loader.h"

#include <stdio.h>
#include <unistd.h>

struct run {
    const struct session *session;
    const struct request *request;
    struct kiln_arena *arena;
    cl_command_queue queue;
    cl_kernel kernel;
};

static const char *take_message(kiln_error *error, struct kiln_arena *arena)
{
    const char *message = FORMAT(arena, "%s", kiln_error_message(error));
    kiln_error_free(error);
    return message;
}

static const char *build_source(cl_program *out, const struct run *run)
{
    const struct session *session = run->session;
    const struct kiln_builder builder = {&kiln_loader, session->context, &session->device.id, 1};
    kiln_error *error = NULL;
    if (kiln_build_unit(out, &builder, &run->request->unit, "it", &error) != KILN_OK)
        return take_message(error, run->arena);
    return NULL;
}

static kiln_status write_bundle(const char *path, const struct kiln_entry *entry,
                                const struct run *run, kiln_error **error)
{
    const struct request *request = run->request;
    struct kiln_writer *writer = NULL;
    kiln_status status = kiln_writer_create(&writer, path, KILN_DEFAULT_LEVEL, 0600, error);
    if (status == KILN_OK)
        status = kiln_writer_add_target(writer, &run->session->device.target, error);
    if (status == KILN_OK)
        status = kiln_writer_add_entry(writer, entry, request->binary, request->spare, error);
    if (status == KILN_OK)
        status = kiln_writer_commit(writer, false, error);
    kiln_writer_free(writer);
    return status;
}

/* The resolver offers the binary, then its spare. Only one of them is put to the driver. */
struct single_load {
    struct kiln_load load;
    unsigned offered, wanted;
    const char *refusal;
};

static bool load_one(const char **refusal, struct kiln_binary_test *self, struct kiln_hits hits,
                     struct kiln_arena *arena)
{
    struct single_load *single = (struct single_load *)self;
    if (single->offered++ != single->wanted) {
        *refusal = "it was not tried";
        return true;
    }
    const bool tried = kiln_load_binaries(refusal, self, hits, arena);
    single->refusal = *refusal;
    return tried;
}

/* The bundle stays open, as a program's does: a driver's loading may come back to it. */
static const char *load_hit(cl_program *out, bool *untried, const struct run *run)
{
    static struct kiln_resolver resolver = {.cl = &kiln_loader};
    const struct session *session = run->session;
    const char *path = FORMAT(run->arena, "%s/probe.kiln", session->cache);
    struct kiln_entry entry = run->request->entry;
    entry.variant = kiln_key_of_text(PROBE_KERNEL);
    entry.target = session->device.key;
    struct kiln_bundle *bundle;
    kiln_error *error = NULL;
    *untried = write_bundle(path, &entry, run, &error) || kiln_bundle_open(&bundle, path, &error) ||
               kiln_resolver_add(&resolver, bundle, &error);
    if (*untried)
        return take_message(error, run->arena);

    struct single_load single = {.load = {.test = {.run = load_one},
                                          .cl = &kiln_loader,
                                          .context = session->context,
                                          .options = run->request->unit.options},
                                 .wanted = run->request->probe_step == PROBE_SPARE};
    struct kiln_hit hit = {.device = &session->device};
    const struct kiln_lookup lookup = {
        .variant = entry.variant, .program_name = "", .hits = {&hit, 1}, .test = &single.load.test};
    struct kiln_lookup_result result;
    must_succeed(kiln_resolve(&result, &resolver, &lookup, run->arena) == KILN_OK);
    *out = single.load.program;
    return *out ? NULL : single.refusal ? single.refusal : result.detail;
}

static cl_int launch(uint32_t words[PROBE_WORDS], const struct run *run, enum probe_shape shape)
{
    const size_t size = PROBE_WORDS * sizeof *words;
    cl_int code;
    cl_mem buffer = kiln_loader.clCreateBuffer(
        run->session->context, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, size, words, &code);
    if (!buffer)
        return code;
    if (!(code = kiln_loader.clSetKernelArg(run->kernel, 0, sizeof(cl_mem), &buffer)) &&
        !(code = launch_enqueue(run->queue, run->kernel, &probe_launches[shape], NULL)) &&
        !(code = kiln_loader.clFinish(run->queue)))
        code = kiln_loader.clEnqueueReadBuffer(run->queue, buffer, CL_TRUE, 0, size, words, 0, NULL,
                                               NULL);
    kiln_loader.clReleaseMemObject(buffer);
    return code;
}

/* A worker's standard output is a file in memory. */
static bool has_printed_since(off_t start, struct kiln_arena *arena)
{
    fflush(stdout);
    const off_t end = lseek(STDOUT_FILENO, 0, SEEK_END);
    if (end <= start)
        return false;
    const size_t size = (size_t)(end - start);
    uint8_t *bytes = NEW(arena, uint8_t, size);
    return kiln_file_read_at(STDOUT_FILENO, bytes, size, (uint64_t)start) &&
           memmem(bytes, size, PROBE_PRINTED, strlen(PROBE_PRINTED));
}

/* Says what one launch gives, and returns whether that has the mark. */
static bool observe(const char **out, const struct run *run, enum probe_shape shape)
{
    uint32_t before[PROBE_WORDS], words[PROBE_WORDS];
    for (uint32_t i = 0; i < PROBE_WORDS; i++)
        before[i] = words[i] = i + 1;
    const off_t start = lseek(STDOUT_FILENO, 0, SEEK_END);
    const cl_int code = launch(words, run, shape);
    const struct kiln_key key =
        kiln_key_of_bytes((struct kiln_bytes){(const uint8_t *)words, sizeof words});
    if (code != CL_SUCCESS)
        *out = FORMAT(run->arena, "%s", format_opencl_error(code).text);
    else if (!memcmp(before, words, sizeof words))
        *out = "nothing";
    else
        *out = FORMAT(run->arena, "the result %.8s%s", kiln_key_to_text(key).text,
                      has_printed_since(start, run->arena) ? " and its printed line" : "");
    return code == CL_SUCCESS && words[0] == PROBE_MARK;
}

static size_t count_cached_files(const struct run *run)
{
    struct tree tree;
    size_t count = 0;
    tree_list(&tree, run->session->cache, TREE_STORED, run->arena, NULL);
    KILN_EACH (const struct tree_item, item, tree)
        count += item->type == KILN_FILE_REGULAR;
    return count;
}

static const char *observe_all(struct kiln_texts *observed, const struct run *run)
{
    const struct request *request = run->request;
    const bool baked = request->probe_step == PROBE_BINARY && request->entry.baked.count;
    const size_t files = count_cached_files(run);
    const enum probe_shape end =
        kiln_unit_features(&request->unit) & (KILN_FEATURE_C_2 | KILN_FEATURE_C_3)
            ? PROBE_SHAPES
            : PROBE_NON_UNIFORM;
    for (enum probe_shape shape = 0; shape < end; shape++) {
        const char *outcome;
        const bool marked = observe(&outcome, run, shape);
        if (!marked && request->probe_step == PROBE_SOURCE && shape != PROBE_NON_UNIFORM)
            return FORMAT(run->arena, "its launch gives %s, which is wrong", outcome);
        /* A driver that compiles for a launch leaves the code in its cache. */
        if (marked && baked && shape == PROBE_DECLARED && count_cached_files(run) > files)
            return "the driver does not use its code, and compiles the declared launch again";
        PUSH(run->arena, *observed, outcome);
    }
    return NULL;
}

/* It releases nothing, since the process ends after one probe. */
void serve_probe(struct reply *reply, const struct session *session, const struct request *request,
                 struct kiln_arena *arena)
{
    struct run run = {session, request, .arena = arena};
    cl_program program = NULL;
    reply->problem = request->probe_step == PROBE_SOURCE
                         ? build_source(&program, &run)
                         : load_hit(&program, &reply->untried, &run);
    if (reply->problem)
        return;
    cl_int code;
    run.kernel = kiln_loader.clCreateKernel(program, PROBE_KERNEL, &code);
    if (run.kernel)
        run.queue =
            kiln_loader.clCreateCommandQueue(session->context, session->device.id, 0, &code);
    reply->problem =
        run.queue
            ? observe_all(&reply->observed, &run)
            : opencl_problem(run.kernel ? "clCreateCommandQueue" : "clCreateKernel", code, arena);
}
