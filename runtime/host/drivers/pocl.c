/*
 * PoCL opens a kernel's file when a launch runs, and not when it is enqueued, so no check
 * beforehand can be enough. A finished binary therefore keeps its bitcode: whatever is deleted from
 * PoCL's cache, and whenever, PoCL compiles it again as it does for a program from source.
 *
 * A cache that is mounted noexec is a miss, and so is one that is full or read-only and lacks the
 * binary's files. If it has them, the build hits, and a launch in a new shape fails with
 * CL_OUT_OF_RESOURCES. A PoCL that has no cl_khr_icd, or is no shared library, cannot be guarded.
 * It gets a binary as it is, and one with no bitcode is a miss there.
 */
#include "runtime/host/drivers/pocl.h"

#include "cache/map.h"
#include "cache/system.h"
#include "runtime/host/drivers/pocl_finish.h"
#include "runtime/host/drivers/pocl_folder.h"
#include "runtime/host/drivers/pocl_guard.h"
#include "runtime/host/fork.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum {
    ATTEMPTS = 10 /* while something deletes or replaces the files */
};

/* PoCL's cache, as PoCL has it. */
struct cache {
    bool temporary; /* it is turned off: PoCL deletes a program's folder when it is released */
    bool runs_code;
    char path[];
};

/* One call of kiln_pocl_create_program(). The arrays have an item for each device. */
struct load {
    struct kiln_creation *creation;
    const struct kiln_pocl_library *library;
    struct kiln_arena arena;
    struct kiln_bytes *bytes;
    struct kiln_pocl_binary *binaries; /* what the bytes hold, and then what PoCL is handed */
    bool has_bitcode;                  /* all of them */
    struct kiln_key contents;
    const struct cache *cache;
};

/* Caches by their library, and guards by their library, devices and binaries. */
static struct kiln_map kept;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

KILN_AFTER_FORK(forget_if_changing)
{
    if (kiln_lock_reset(&lock))
        kept = (struct kiln_map){0};
}

/* What is kept under a key. If nothing is, and `offer` is not NULL, that is kept. */
static void *keep(struct kiln_key key, void *offer)
{
    pthread_mutex_lock(&lock);
    void *value = kiln_map_get(&kept, key);
    if (!value && offer && kiln_map_put(&kept, key, offer))
        value = offer;
    pthread_mutex_unlock(&lock);
    return value;
}

static struct kiln_key extend(struct kiln_key key, const void *bytes, size_t size)
{
    return kiln_key_of_pair(KILN_KEY_LOCAL, key,
                            kiln_key_of_bytes((struct kiln_bytes){bytes, size}));
}

/*
 * The two files store a warm-up's export as it came, with no recipe. It has generic code like a
 * finished binary, and is meant to compile as little.
 */
static bool is_warmed(const struct kiln_device_binary *given, struct kiln_arena *arena)
{
    struct kiln_entry entry;
    return given->bundle && !kiln_pocl_is_finished(given->bytes) &&
           kiln_bundle_get_entry(&entry, given->bundle, given->entry_key, arena, NULL) == KILN_OK &&
           kiln_key_equal(entry.recipe, (struct kiln_key){{0}});
}

/* An entry whose binary has no bitcode may have a spare, which is the same with it. */
static kiln_status read_binary(struct load *load, size_t index)
{
    const struct kiln_device_binary *given = &load->creation->binaries[index];
    struct kiln_pocl_binary *binary = &load->binaries[index];
    struct kiln_bytes *bytes = &load->bytes[index], spare;
    kiln_status status = kiln_pocl_binary_read(binary, *bytes = given->bytes, &load->arena);
    if (status == KILN_OK && kiln_pocl_lacks_bitcode(binary) && given->bundle &&
        kiln_bundle_get(&spare, given->bundle, KILN_SPARES, given->entry_key, &load->arena, NULL) ==
            KILN_OK)
        status = kiln_pocl_binary_read(binary, *bytes = spare, &load->arena);
    if (status == KILN_OK && is_warmed(given, &load->arena) && kiln_pocl_has_generic_code(binary)) {
        *bytes = kiln_pocl_write_finished(binary, &load->arena);
        status = bytes->size ? KILN_OK : KILN_ERROR_MEMORY;
    }
    binary->preferred_multiple = kiln_pocl_preferred_multiple(load->creation->cl, given->device);
    load->has_bitcode &= status != KILN_OK || !kiln_pocl_lacks_bitcode(binary);
    /* Two builds with the same code have folders of their own, since variables may live in it. */
    load->contents = kiln_key_of_pair(KILN_KEY_LOCAL, given->entry_key,
                                      extend(load->contents, bytes->data, bytes->size));
    return status;
}

static kiln_status read_binaries(struct load *load)
{
    const size_t count = load->creation->count;
    load->bytes = kiln_arena_array(&load->arena, count, sizeof *load->bytes);
    load->binaries = kiln_arena_array(&load->arena, count, sizeof *load->binaries);
    load->has_bitcode = true;
    kiln_status status = load->bytes && load->binaries ? KILN_OK : KILN_ERROR_MEMORY;
    for (size_t i = 0; status == KILN_OK && i < count; i++)
        status = read_binary(load, i);
    return status;
}

/* No other program, here or in another process, has it. */
static struct kiln_key unique_key(struct kiln_key key)
{
    static atomic_uint count;
    const struct timespec now = kiln_system_now();
    const uint64_t moment[] = {count++, (uint64_t)kiln_system_process(), (uint64_t)now.tv_sec,
                               (uint64_t)now.tv_nsec};
    return extend(key, moment, sizeof moment);
}

/* Makes a program that has no files, to see where PoCL puts its folder and whether that stays. */
static struct cache *probe_cache(struct load *load)
{
    struct kiln_creation *creation = load->creation;
    const bool turned_off = kiln_pocl_cache_is_off();
    struct kiln_pocl_file nothing = {KILN_POCL_NO_BITCODE, {0}};
    struct kiln_pocl_files root = {&nothing, 1};
    struct kiln_pocl_binary empty = {load->binaries->header, .roots = {&root, 1}};
    const struct kiln_key key = {{0}};
    kiln_pocl_folder_name(empty.folder, turned_off ? unique_key(key) : key, false);
    struct kiln_bytes bytes = kiln_pocl_binary_write(&empty, &load->arena);
    if (!bytes.size)
        return NULL;

    const cl_icd_dispatch *driver = load->library->table;
    cl_program program =
        driver->clCreateProgramWithBinary(creation->context, 1, &creation->binaries->device,
                                          &bytes.size, &bytes.data, NULL, &creation->code);
    if (!program) {
        if (creation->code == CL_BUILD_PROGRAM_FAILURE)
            creation->refusal = "PoCL cannot make a folder in its cache";
        return NULL;
    }
    creation->code = CL_OUT_OF_HOST_MEMORY;
    char path[PATH_MAX];
    kiln_pocl_program_folder(path, load->library, program);
    struct statvfs system;
    const bool runs_code = statvfs(path, &system) || !(system.f_flag & ST_NOEXEC);
    driver->clReleaseProgram(program);
    const bool temporary = turned_off || access(path, F_OK);

    const size_t length = strlen(path) - strlen(empty.folder) - 1;
    struct cache *cache = calloc(1, sizeof *cache + length + 1);
    if (cache) {
        *cache = (struct cache){.temporary = temporary, .runs_code = runs_code};
        snprintf(cache->path, length + 1, "%.*s", (int)length, path);
    }
    return cache;
}

static const struct cache *find_cache(struct load *load)
{
    const struct kiln_key key = extend((struct kiln_key){{0}}, &load->library, sizeof(void *));
    const struct cache *cache = keep(key, NULL);
    struct cache *probed = cache ? NULL : probe_cache(load);
    if (probed && (cache = keep(key, probed)) != probed)
        free(probed);
    return cache;
}

static bool fill_guard(struct kiln_pocl_guard *guard, const struct load *load)
{
    const struct kiln_creation *creation = load->creation;
    guard->has_bitcode = load->has_bitcode;
    guard->temporary = load->cache->temporary;
    guard->parts.count = creation->count;
    guard->parts.items =
        kiln_arena_array(&guard->arena, creation->count, sizeof *guard->parts.items);
    bool filled = guard->parts.items != NULL;
    for (size_t i = 0; filled && i < creation->count; i++) {
        struct kiln_pocl_part *part = &guard->parts.items[i];
        const struct kiln_device_binary *given = &creation->binaries[i];
        const bool has_bitcode = !kiln_pocl_lacks_bitcode(&load->binaries[i]);
        filled = kiln_pocl_code_init(&part->code, load->library, given->device, load->bytes[i],
                                     has_bitcode, &guard->arena) &&
                 (has_bitcode ||
                  kiln_pocl_export_prepare(&part->export, given, creation->unit, &guard->arena));
        part->code.binary.preferred_multiple = load->binaries[i].preferred_multiple;
    }
    return filled;
}

/* NULL when memory runs out. */
static struct kiln_pocl_guard *find_guard(const struct load *load)
{
    struct kiln_key key = extend(load->contents, &load->library, sizeof(void *));
    for (cl_uint i = 0; i < load->creation->count; i++)
        key = extend(key, &load->creation->binaries[i].device, sizeof(cl_device_id));
    struct kiln_pocl_guard *guard = keep(key, NULL);
    struct kiln_pocl_guard *made = guard ? NULL : kiln_pocl_guard_new(load->library);
    if (made && (!fill_guard(made, load) || (guard = keep(key, made)) != made))
        kiln_pocl_guard_free(made);
    return guard;
}

/* Turns the binaries into those that PoCL is handed. */
static void adapt_binaries(const struct load *load, const struct kiln_pocl_guard *guard)
{
    const struct kiln_key key =
        load->cache->temporary ? unique_key(load->contents) : load->contents;
    for (size_t i = 0; i < guard->parts.count; i++) {
        struct kiln_pocl_binary *binary = &load->binaries[i];
        kiln_pocl_folder_name(binary->folder, key, !load->has_bitcode);
        kiln_pocl_folder_number(binary->folder, i);
        const struct kiln_bytes stand_in = guard->parts.items[i].code.stand_in;
        if (stand_in.size)
            *kiln_pocl_root_file(binary, KILN_POCL_NO_BITCODE) =
                (struct kiln_pocl_file){KILN_POCL_BITCODE, stand_in};
    }
}

static void hand_over(struct load *load)
{
    struct kiln_creation *creation = load->creation;
    const cl_uint count = creation->count;
    cl_device_id *devices = kiln_arena_array(&load->arena, count, sizeof *devices);
    size_t *sizes = kiln_arena_array(&load->arena, count, sizeof *sizes);
    const unsigned char **binaries = kiln_arena_array(&load->arena, count, sizeof *binaries);
    bool complete = devices && sizes && binaries;
    for (cl_uint i = 0; complete && i < count; i++) {
        const struct kiln_bytes binary = kiln_pocl_binary_write(&load->binaries[i], &load->arena);
        devices[i] = creation->binaries[i].device;
        sizes[i] = binary.size;
        binaries[i] = binary.data;
        complete = binary.size;
    }
    creation->code = CL_OUT_OF_HOST_MEMORY;
    if (complete)
        creation->program = creation->cl->clCreateProgramWithBinary(
            creation->context, count, devices, sizes, binaries, NULL, &creation->code);
}

/* Tells one set of bitcode files from the next. False if one is missing. */
static bool identify_bitcode(struct kiln_key *out, const struct load *load)
{
    *out = (struct kiln_key){{0}};
    for (cl_uint i = 0; i < load->creation->count; i++) {
        if (!kiln_pocl_root_file(&load->binaries[i], KILN_POCL_BITCODE))
            continue;
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/%s" KILN_POCL_BITCODE, load->cache->path,
                 load->binaries[i].folder);
        struct kiln_file_info info;
        if (!kiln_system_stat(&info, path))
            return false;
        *out = extend(extend(*out, &info.id, sizeof info.id), &info.modified, sizeof info.modified);
    }
    return true;
}

/*
 * PoCL reads the bitcode from its file while it creates the program, and goes without if that is
 * gone. So the same file must be there before and after. Returns 0 if PoCL has answered, or else an
 * errno.
 */
static int unpack_and_create(struct load *load)
{
    struct kiln_creation *creation = load->creation;
    for (cl_uint i = 0; i < creation->count; i++) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/%s", load->cache->path, load->binaries[i].folder);
        const int error = kiln_pocl_folder_fill(path, &load->binaries[i]);
        if (error)
            return error;
    }
    struct kiln_key before, after;
    if (!identify_bitcode(&before, load))
        return ENOENT;
    hand_over(load);
    if (identify_bitcode(&after, load) && kiln_key_equal(before, after))
        return 0;
    if (creation->program)
        creation->cl->clReleaseProgram(creation->program);
    creation->program = NULL;
    return ENOENT;
}

/* Whether it has nothing that a JIT could run or compile. One kernel speaks for all. */
static bool has_only_shared_objects(const struct kiln_pocl_binary *binary)
{
    if (!kiln_pocl_lacks_bitcode(binary) || !binary->kernels.count)
        return false;
    KILN_EACH (const struct kiln_pocl_file, file, binary->kernels.items[0].files)
        if (kiln_pocl_is_object(file))
            return false;
    return true;
}

static const char *why_unusable(const struct kiln_pocl_binary *binary, const cl_icd_dispatch *cl,
                                cl_device_id device)
{
    const struct kiln_pocl_library *library =
        has_only_shared_objects(binary) ? kiln_pocl_library_of(cl, device) : NULL;
    return library && kiln_pocl_uses_jit(library)
               ? "the binary has no bitcode, and no code for this PoCL's JIT: build it again with "
                 "the JIT on, or set POCL_CPU_JIT=0"
               : NULL;
}

const char *kiln_pocl_why_unusable(struct kiln_bytes bytes, const cl_icd_dispatch *cl,
                                   cl_device_id device)
{
    struct kiln_arena arena = {0};
    struct kiln_pocl_binary binary;
    const char *why = kiln_pocl_binary_read(&binary, bytes, &arena) == KILN_OK
                          ? why_unusable(&binary, cl, device)
                          : NULL;
    kiln_arena_release(&arena);
    return why;
}

static void create(struct load *load)
{
    struct kiln_creation *creation = load->creation;
    for (cl_uint i = 0; i < creation->count; i++)
        if ((creation->refusal =
                 why_unusable(&load->binaries[i], creation->cl, creation->binaries[i].device)))
            return;
    if (!(load->cache = find_cache(load)))
        return;
    if (!load->cache->runs_code && kiln_pocl_is_finished(*load->bytes)) {
        creation->refusal = kiln_arena_format(
            creation->arena,
            "PoCL's cache, %s, is mounted noexec: set POCL_CACHE_DIR to another folder",
            load->cache->path);
        return;
    }
    struct kiln_pocl_guard *guard = find_guard(load);
    if (!guard)
        return;
    adapt_binaries(load, guard);
    int error = ENOENT;
    for (int attempt = 0; error == ENOENT && attempt < ATTEMPTS; attempt++)
        error = unpack_and_create(load);
    if (error)
        creation->refusal =
            kiln_arena_format(creation->arena, "its code cannot be written to PoCL's cache, %s: %s",
                              load->cache->path, strerror(error));
    if (creation->program)
        kiln_pocl_guard_program(guard, creation->program);
}

bool kiln_pocl_create_program(struct kiln_creation *creation)
{
    for (cl_uint i = 0; i < creation->count; i++)
        if (!creation->binaries[i].bundle && !kiln_pocl_is_finished(creation->binaries[i].bytes))
            return false;
    struct load load = {creation,
                        .library = kiln_pocl_library_of(creation->cl, creation->binaries->device)};
    const kiln_status status = read_binaries(&load);
    bool taken = status != KILN_ERROR_FORMAT;
    creation->code = CL_OUT_OF_HOST_MEMORY;
    if (status == KILN_OK && load.library) {
        create(&load);
    } else if (status == KILN_OK) {
        /* The driver can have them as they are, unless they need Kiln to be safe. */
        for (cl_uint i = 0; i < creation->count; i++)
            if (!load.has_bitcode || load.bytes[i].data != creation->binaries[i].bytes.data)
                creation->refusal = "a binary with no bitcode needs a PoCL that is a shared "
                                    "library behind an OpenCL loader";
        taken = creation->refusal != NULL;
    }
    creation->blameless = creation->refusal != NULL;
    kiln_arena_release(&load.arena);
    return taken;
}
