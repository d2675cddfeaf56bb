#include "runtime/resolver.h"

#include "cache/fail.h"
#include "runtime/miss.h"

#include <stdio.h>
#include <stdlib.h>

static uint64_t flag_from(const char *variable, enum kiln_flag flag)
{
    const char *value = secure_getenv(variable);
    static const char off[][6] = {"", "0", "no", "off", "false"};
    for (size_t i = 0; value && i < KILN_COUNT(off); i++)
        if (!strcasecmp(value, off[i]))
            return 0;
    return value ? flag : 0;
}

void kiln_resolver_init(struct kiln_resolver *resolver, const cl_icd_dispatch *cl, uint64_t flags)
{
    flags |= flag_from("KILN_STRICT", KILN_FLAG_STRICT) | flag_from("KILN_LOG", KILN_FLAG_LOG) |
             flag_from("KILN_DISABLE", KILN_FLAG_DISABLE);
    if (flags & KILN_FLAG_DISABLE)
        flags &= ~(uint64_t)KILN_FLAG_STRICT;
    *resolver = (struct kiln_resolver){.cl = cl, .flags = flags};
    kiln_local_configure(&resolver->local, NULL, 0);
}

void kiln_resolver_release(struct kiln_resolver *resolver)
{
    for (size_t i = 0; i < resolver->bundle_count; i++)
        kiln_bundle_close(resolver->bundles[i]);
    free(resolver->bundles);
    free(resolver->local.folder);
    kiln_error_free(resolver->skipped);
}

kiln_status kiln_resolver_add(struct kiln_resolver *resolver, struct kiln_bundle *bundle,
                              kiln_error **error)
{
    struct kiln_bundle **bundles =
        realloc(resolver->bundles, (resolver->bundle_count + 1) * sizeof *bundles);
    if (!bundles) {
        kiln_bundle_close(bundle);
        return KILN_FAIL_MEMORY(error);
    }
    resolver->bundles = bundles;
    bundles[resolver->bundle_count++] = bundle;
    return KILN_OK;
}

kiln_status kiln_resolver_add_listed(struct kiln_resolver *resolver, kiln_error **error)
{
    const char *variable = secure_getenv("KILN_BUNDLE");
    char *list = strdup(variable ? variable : ""), *rest = list;
    if (!list)
        return KILN_FAIL_MEMORY(error);
    kiln_status status = KILN_OK, first_failure = KILN_OK;
    for (const char *path; status == KILN_OK && (path = strtok_r(rest, ":", &rest));) {
        struct kiln_bundle *bundle;
        const kiln_status opened =
            kiln_bundle_open(&bundle, path, first_failure ? NULL : &resolver->skipped);
        if (opened == KILN_OK)
            status = kiln_resolver_add(resolver, bundle, error);
        else if (opened == KILN_ERROR_MEMORY)
            status = KILN_FAIL_MEMORY(error);
        else if (!first_failure)
            first_failure = opened;
    }
    free(list);
    if (status == KILN_OK && first_failure && !resolver->bundle_count)
        return KILN_FAIL(error, first_failure, "KILN_BUNDLE: %s",
                         kiln_error_message(resolver->skipped));
    if (first_failure && resolver->flags & KILN_FLAG_LOG)
        fprintf(stderr, "kiln: passed over: %s\n", kiln_error_message(resolver->skipped));
    return status;
}

/* One try at loading: a binary for each device. */
struct attempt {
    cl_device_id *devices;
    size_t *sizes;
    const unsigned char **binaries;
};

/* The places are each bundle's binary and spare, then the local cache's. */
static kiln_status read_next_place(struct kiln_bytes *out, const struct kiln_bundle **bundle,
                                   struct kiln_hit *hit, const struct kiln_load *load,
                                   const struct kiln_resolver *resolver, struct kiln_arena *arena,
                                   kiln_error **error)
{
    const struct kiln_key key = kiln_entry_key(load->variant, hit->device->key);
    const size_t place = hit->tried++;
    if (place == 2 * resolver->bundle_count) {
        const kiln_status status = kiln_local_read(&hit->cached, &resolver->local, key, true,
                                                   load->keep ? load->keep : arena, error);
        if (status != KILN_OK)
            return status;
    }
    *bundle = place < 2 * resolver->bundle_count ? resolver->bundles[place / 2] : hit->cached;
    if (!*bundle)
        return KILN_ERROR_NOT_FOUND;
    return kiln_bundle_get(out, *bundle, place % 2 ? KILN_SPARES : KILN_BINARIES, key, arena,
                           error);
}

/* Moves one device on to its next sound binary. KILN_ERROR_NOT_FOUND when there are no more. */
static kiln_status next_binary(struct kiln_load *load, const struct attempt *attempt, cl_uint index,
                               const struct kiln_resolver *resolver, struct kiln_arena *arena)
{
    struct kiln_hit *hit = &load->hits[index];
    while (hit->tried < 2 * (resolver->bundle_count + (resolver->local.folder != NULL))) {
        const struct kiln_bundle *bundle;
        struct kiln_bytes binary;
        kiln_error *error = NULL;
        const kiln_status status =
            read_next_place(&binary, &bundle, hit, load, resolver, arena, &error);
        if (status == KILN_OK && binary.size) {
            hit->bundle = bundle;
            hit->binary = binary;
            attempt->devices[index] = hit->device->id;
            attempt->sizes[index] = binary.size;
            attempt->binaries[index] = binary.data;
            return KILN_OK;
        }
        if (status != KILN_OK && status != KILN_ERROR_NOT_FOUND && !load->reason) {
            load->reason = KILN_REASON_DAMAGED;
            load->detail = kiln_arena_format(arena, "%s", kiln_error_message(error));
        }
        kiln_error_free(error);
        if (status == KILN_ERROR_MEMORY)
            return status;
    }
    return KILN_ERROR_NOT_FOUND;
}

bool kiln_hit_lacks_kernel(const struct kiln_hit *hit, struct kiln_key variant,
                           const char *kernel_name, cl_int code)
{
    struct kiln_arena arena = {0};
    struct kiln_entry entry;
    bool lacks =
        code == CL_INVALID_KERNEL_NAME &&
        kiln_bundle_get_entry(&entry, hit->bundle, kiln_entry_key(variant, hit->device->key),
                              &arena, NULL) == KILN_OK;
    for (size_t i = 0; lacks && i < entry.kernels.count; i++)
        lacks = strcmp(entry.kernels.items[i].name, kernel_name) != 0;
    kiln_arena_release(&arena);
    return lacks;
}

static cl_int try_binaries(struct kiln_load *load, const struct attempt *attempt,
                           const cl_icd_dispatch *cl)
{
    cl_int code = CL_INVALID_BINARY;
    cl_program program =
        kiln_build_binaries(cl, load->context, load->hit_count, attempt->devices, attempt->sizes,
                            attempt->binaries, load->options, &code);
    if (!program)
        return code ? code : CL_INVALID_BINARY;
    if (!load->kernel_name)
        code = kiln_try_kernels(cl, program);
    else if (!(load->kernel = cl->clCreateKernel(program, load->kernel_name, &code)) &&
             kiln_hit_lacks_kernel(load->hits, load->variant, load->kernel_name, code))
        code = CL_SUCCESS;
    if (code == CL_SUCCESS)
        load->program = program;
    else
        cl->clReleaseProgram(program);
    return code;
}

static void explain_miss(struct kiln_load *load, const struct kiln_hit *hit,
                         const struct kiln_resolver *resolver, struct kiln_arena *arena)
{
    load->reason = kiln_explain_miss(&load->detail, resolver, hit->device, load->variant,
                                     load->program_name, arena);
    if (hit->cached && load->detail)
        load->detail = kiln_arena_format(
            arena, "%s; the local cache has its source only: run `kiln cache finish`",
            load->detail);
}

/* Tries binaries until the driver takes a set. KILN_ERROR_NOT_FOUND if it takes none. */
static kiln_status load_binaries(struct kiln_load *load, const struct attempt *attempt,
                                 const struct kiln_resolver *resolver, struct kiln_arena *arena)
{
    for (;;) {
        bool moved = false;
        for (cl_uint i = 0; i < load->hit_count; i++) {
            const kiln_status status = next_binary(load, attempt, i, resolver, arena);
            moved |= status == KILN_OK;
            if (status == KILN_ERROR_MEMORY)
                return status;
            if (attempt->binaries[i])
                continue;
            if (!load->reason)
                explain_miss(load, &load->hits[i], resolver, arena);
            return KILN_ERROR_NOT_FOUND;
        }
        if (!moved)
            return KILN_ERROR_NOT_FOUND;
        const cl_int code = try_binaries(load, attempt, resolver->cl);
        if (code == CL_SUCCESS)
            return KILN_OK;
        load->reason = KILN_REASON_REJECTED;
        load->detail =
            kiln_arena_format(arena, "the driver refused the binary with OpenCL error %d", code);
    }
}

kiln_status kiln_resolver_load(struct kiln_load *load, const struct kiln_resolver *resolver,
                               struct kiln_arena *arena)
{
    if (resolver->flags & KILN_FLAG_DISABLE) {
        load->reason = KILN_REASON_DISABLED;
        load->detail = "binaries are turned off";
        return KILN_OK;
    }
    const struct attempt attempt = {
        kiln_arena_array(arena, load->hit_count, sizeof *attempt.devices),
        kiln_arena_array(arena, load->hit_count, sizeof *attempt.sizes),
        kiln_arena_array(arena, load->hit_count, sizeof *attempt.binaries),
    };
    if (!attempt.devices || !attempt.sizes || !attempt.binaries)
        return KILN_ERROR_MEMORY;
    const kiln_status status = load_binaries(load, &attempt, resolver, arena);
    if (status == KILN_OK) {
        load->origin = KILN_ORIGIN_BUNDLE;
        for (const struct kiln_hit *hit = load->hits; hit < load->hits + load->hit_count; hit++)
            if (hit->bundle == hit->cached)
                load->origin = KILN_ORIGIN_CACHE;
        load->reason = KILN_REASON_NONE;
        load->detail = "";
    }
    return status == KILN_ERROR_MEMORY || !load->detail ? KILN_ERROR_MEMORY : KILN_OK;
}

void kiln_resolver_log(const struct kiln_resolver *resolver, const kiln_report *report,
                       kiln_status status)
{
    if (!(resolver->flags & KILN_FLAG_LOG))
        return;
    struct kiln_buffer line = {0}, safe = {0};
    kiln_buffer_format(&line, "%s %s [%s]: ", report->reason ? "miss" : "hit",
                       *report->program ? report->program
                       : *report->key   ? report->key
                                        : "source",
                       report->options);
    if (report->reason)
        kiln_buffer_format(&line, "%s (%s), %s", kiln_reason_text(report->reason), report->detail,
                           status == KILN_OK           ? "built from source"
                           : status == KILN_ERROR_MISS ? "refused in strict mode"
                                                       : "and the source build failed");
    else
        kiln_buffer_add_text(&line, report->origin == KILN_ORIGIN_CACHE ? "from the local cache"
                                                                        : "from the bundle");
    for (size_t i = 0; i < line.size; i++)
        line.data[i] = line.data[i] == '\n' ? ' ' : line.data[i];
    kiln_buffer_add_printable(&safe, kiln_buffer_text(&line));
    /* In whole numbers, so that the caller's locale does not change the line. */
    fprintf(stderr, "kiln: %s, %llu.%02u ms\n", kiln_buffer_text(&safe),
            (unsigned long long)(report->nanoseconds / 1000000),
            (unsigned)(report->nanoseconds / 10000 % 100));
    kiln_buffer_release(&line);
    kiln_buffer_release(&safe);
}
