/*
 * Intel's GPUs, through ocloc. A binary carries no IR, so a driver that it does not suit refuses
 * it, and does not compile it again in silence. Its format is ocloc's default, which is also the
 * driver's: release 22.43 can load a zebin, but crashes when asked about its arguments.
 */
#include "cache/source/prepare.h"
#include "cache/text.h"
#include "compiler/drivers/failure.h"
#include "compiler/drivers/intel_kernels.h"
#include "compiler/drivers/intel_ocloc.h"
#include "compiler/drivers/target_kind.h"
#include "compiler/library/spirv.h"
#include "runtime/core/drivers/families.h"
#include "runtime/core/drivers/parts.h"
#include "runtime/core/identity/libraries.h"
#include "runtime/core/identity/variables.h"

#include <fnmatch.h>
#include <stdlib.h>

#define INPUT "input"
#define BINARY "binary"
#define ONLY_WHOLE "ocloc builds only whole programs, with no specialisation constants"
#define VECTORS_OF_3 "-fpreserve-vec3-type"

/* Releases, as year * 100 + week. */
enum {
    TELLS_STEPPINGS = 2309,  /* the driver gives ocloc's IP versions */
    SHARES_EXTENSIONS = 2400 /* ocloc and the driver take their extensions from one list */
};

static unsigned long release_of(const char *version)
{
    char *week;
    const unsigned long year = strtoul(version, &week, 10);
    return year * 100 + (*week ? strtoul(week + 1, NULL, 10) : 0);
}

/* A device with only what the family's rule reads, and its architecture still to come. */
static const char *ask_version(struct kiln_device *out, const char *folder,
                               struct kiln_arena *arena)
{
    static const char query[] = "OCL_DRIVER_VERSION";
    *out = (struct kiln_device){
        .target = {.platform_name = kiln_traits[KILN_DRIVER_INTEL].platform, .driver_version = ""}};
    must_succeed(kiln_variables_read(&out->target.environment, &out->target, arena));
    const struct ocloc_run run = ocloc_run(folder, (const char *[]){"query", query, NULL}, arena);
    if (!run.succeeded)
        return ocloc_problem(&run, arena);
    const struct kiln_bytes answer = ocloc_take(folder, query, arena);
    out->target.driver_version =
        must(kiln_arena_text(arena, (const char *)answer.data, answer.size));
    return *out->target.driver_version ? NULL : "ocloc does not tell its version";
}

/* "12.0.0" as a number. */
static uint32_t ip_version_of(const char *text)
{
    uint32_t parts[3] = {0};
    for (size_t i = 0; i < KILN_COUNT(parts) && *text; i++) {
        char *end;
        parts[i] = (uint32_t)strtoul(text, &end, 10);
        text = end + (*end == '.');
    }
    return kiln_intel_ip_version(parts[0], parts[1], parts[2]);
}

/*
 * The products, by their IP version's major and minor, for which the driver was seen to load
 * ocloc's binary, and to compile the same code itself. tests/newer/intel.sh shows that for a new
 * one. `cri` is missing because, with no hardware, the driver aborts as it loads a constant table.
 */
static bool was_tried(const char *architecture)
{
    static const char *const products[] = {
        "12.55.", "12.56.", "12.57.", "12.60.", "12.61.", "12.70.", "12.71.", "12.74.", "20.1.",
        "20.2.",  "20.4.",  "30.0.",  "30.1.",  "30.3.",  "30.4.",  "30.5.",  "35.10."};
    for (size_t i = 0; i < KILN_COUNT(products); i++)
        if (!strncmp(architecture, products[i], strlen(products[i])))
            return true;
    return false;
}

/* False unless the name stands for one IP version, which that release's driver can recognise. */
static bool ask_architecture(struct kiln_device *device, const char *folder, const char *name,
                             struct kiln_arena *arena)
{
    const struct ocloc_run run = ocloc_run(folder, (const char *[]){"ids", name, NULL}, arena);
    const char *id = strchrnul(run.output, '\n');
    id += strspn(id, "\n");
    const size_t length = strspn(id, "0123456789.");
    if (!run.succeeded || !length || id[length + strspn(id + length, "\n")])
        return false;
    device->architecture = must(kiln_arena_text(arena, id, length));
    return kiln_intel_has_device_ids(ip_version_of(device->architecture)) ||
           (release_of(device->target.driver_version) >= TELLS_STEPPINGS &&
            was_tried(device->architecture));
}

static const char *ask_help(const char *folder, struct kiln_arena *arena)
{
    return ocloc_run(folder, (const char *[]){"compile", "--help", NULL}, arena).output;
}

/* Only its help lists them: "<device_type> can be: bdw, skl, ..., version or ...". */
static struct kiln_texts ask_names(const char *folder, struct kiln_arena *arena)
{
    static const char opening[] = "<device_type> can be:";
    struct kiln_texts names = {0};
    const char *at = strstr(ask_help(folder, arena), opening);
    for (at = at ? at + strlen(opening) : ""; *(at += strspn(at, ", "));) {
        const size_t length = strcspn(at, ", \n");
        if (at[length] != ',')
            break;
        PUSH(arena, names, must(kiln_arena_text(arena, at, length)));
        at += length;
    }
    return names;
}

/* On these, ocloc's default way to address buffers is not the OpenCL driver's. */
static bool needs_bindful(const struct kiln_device *device, const char *folder,
                          struct kiln_arena *arena)
{
    const uint32_t version = ip_version_of(device->architecture);
    return version >= kiln_intel_ip_version(12, 55, 0) &&
           version < kiln_intel_ip_version(13, 0, 0) &&
           strstr(ask_help(folder, arena), "-stateful_address_mode");
}

/*
 * What the driver tells the compiler, and an old ocloc does not. The first steppings of tgllp, rkl
 * and dg1 need integer division emulated, and share their IP versions with the later ones.
 */
static const char *internal_options(const struct kiln_device *device)
{
    const uint32_t version = ip_version_of(device->architecture);
    const bool emulates_division = version == kiln_intel_ip_version(12, 0, 0) ||
                                   version == kiln_intel_ip_version(12, 1, 0) ||
                                   version == kiln_intel_ip_version(12, 10, 0);
    return emulates_division ? VECTORS_OF_3 " -cl-intel-force-emu-sp-int32divrem" : VECTORS_OF_3;
}

/* What ocloc prints around the compiler's own words. */
static const char *compiler_log(const char *output, struct kiln_arena *arena)
{
    static const char *const framing[] = {"Build succeeded", "Build failed with error code",
                                          "Command was:", "Compilation from IR"};
    struct kiln_buffer log = {0};
    for (const char *end; *output; output = end) {
        end = strchrnul(output, '\n');
        end += *end != 0;
        bool kept = true;
        for (size_t i = 0; i < KILN_COUNT(framing); i++)
            kept &= strncmp(output, framing[i], strlen(framing[i])) != 0;
        if (kept)
            kiln_buffer_add(&log, output, (size_t)(end - output));
    }
    return (const char *)keep_buffer(&log, arena).data;
}

/* With no device only the front end runs, and the reply's binary is SPIR-V. */
static void build(struct reply *reply, const struct kiln_device *device, const char *folder,
                  const char *name, const struct kiln_unit *unit, struct kiln_arena *arena)
{
    struct kiln_bytes input = unit->contents;
    if (unit->form == KILN_FORM_SOURCE)
        input = kiln_text_bytes(must((char *)kiln_source_for_driver(input, unit->options, arena)));
    if ((reply->problem = ocloc_give(folder, INPUT, input, arena)))
        return;

    const char *const usual[] = {"compile",
                                 "-file",
                                 INPUT,
                                 "-device",
                                 name,
                                 "-options",
                                 unit->options,
                                 "-internal_options",
                                 device ? internal_options(device) : VECTORS_OF_3,
                                 "-exclude_ir",
                                 "-output",
                                 BINARY,
                                 "-output_no_suffix"};
    struct kiln_texts arguments = {0};
    for (size_t i = 0; i < KILN_COUNT(usual); i++)
        PUSH(arena, arguments, usual[i]);
    if (unit->form == KILN_FORM_IL)
        PUSH(arena, arguments, "-spirv_input");
    if (!device)
        PUSH(arena, arguments, "-spv_only");
    if (device && needs_bindful(device, folder, arena)) {
        PUSH(arena, arguments, "-stateful_address_mode");
        PUSH(arena, arguments, "bindful");
    }
    PUSH(arena, arguments, NULL);

    const struct ocloc_run run = ocloc_run(folder, arguments.items, arena);
    reply->log = compiler_log(run.output, arena);
    /* Later releases add a suffix after all. */
    reply->binary = ocloc_take(folder, BINARY, arena);
    if (!reply->binary.size)
        reply->binary = ocloc_take(folder, device ? BINARY ".bin" : BINARY ".spv", arena);
    if (run.spawn_error || run.signal) {
        reply->problem = ocloc_problem(&run, arena);
    } else if (!run.succeeded) {
        reply->problem = "it does not compile";
        reply->compile_error = log_blames_input(reply->log);
    }
}

static const char *read_module(struct spirv_module *out, struct kiln_bytes bytes,
                               struct kiln_arena *arena)
{
    const char *problem = spirv_read(out, bytes, arena);
    return problem ? FORMAT(arena, "cannot read ocloc's SPIR-V: %s", problem) : NULL;
}

/* An old ocloc has no list to ask for, but each compiles: a kernel appears for every macro. */
static const char *ask_extensions(struct device *target, const char *folder, const char *name,
                                  struct kiln_texts wanted, struct kiln_arena *arena)
{
    struct kiln_buffer probe = {0};
    kiln_buffer_add_text(&probe, "kernel void probe(void) {}\n");
    for (size_t i = 0; i < wanted.count; i++)
        if (first_word_among(wanted.items[i], (const char *[]){wanted.items[i], NULL}, NULL, arena))
            kiln_buffer_format(&probe, "#ifdef %s\nkernel void has_%zu(void) {}\n#endif\n",
                               wanted.items[i], i);
    const struct kiln_unit unit = {.options = "", .contents = keep_buffer(&probe, arena)};
    struct reply reply = {0};
    build(&reply, NULL, folder, name, &unit, arena);
    if (reply.problem)
        return FORMAT(arena, "ocloc fails to tell its extensions: %s", reply.log);
    struct spirv_module module;
    const char *problem = read_module(&module, reply.binary, arena);
    for (size_t i = 0; !problem && i < wanted.count; i++)
        if (texts_contain(&module.kernels, FORMAT(arena, "has_%zu", i)))
            PUSH(arena, target->probed_extensions, wanted.items[i]);
    return problem;
}

/* ocloc opens its compiler by name, so that lies on the library path or beside the C library. */
static struct kiln_driver_files compiler_files(struct kiln_arena *arena)
{
    struct kiln_driver_files files = {0};
    struct kiln_libraries loaded;
    must_succeed(kiln_libraries_list(&loaded, arena));
    const struct kiln_library *system = kiln_library_named(loaded, "libc.so.6");
    const struct kiln_target gpu = {.platform_name = "", .device_version = " NEO"};
    KILN_EACH_TEXT (name, system ? kiln_parts_of(&gpu)->libraries : NULL) {
        const char *path = kiln_library_search(name, system->path, loaded, arena);
        must_succeed(path != NULL);
        if (*path)
            PUSH(arena, files, kiln_driver_file_read(path, NULL));
    }
    return files;
}

static const char *list(struct devices *out, const struct session *session, const char *wanted,
                        struct kiln_texts extensions, struct kiln_arena *arena)
{
    struct kiln_device device;
    const char *problem = ask_version(&device, session->cache, arena);
    if (problem)
        return problem;
    device.files = compiler_files(arena);
    const struct kiln_texts names =
        *wanted ? (struct kiln_texts){&wanted, 1} : ask_names(session->cache, arena);
    for (size_t i = 0; !problem && i < names.count; i++) {
        if (!ask_architecture(&device, session->cache, names.items[i], arena))
            continue;
        struct device target = target_of_device(&intel_targets, names.items[i], &device, arena);
        target.type = CL_DEVICE_TYPE_GPU;
        target.takes_il = true;
        if (extensions.count)
            problem = ask_extensions(&target, session->cache, names.items[i], extensions, arena);
        PUSH(arena, *out, target);
    }
    return problem;
}

static const char *open_compiler(struct session *session, const char *name)
{
    const char *problem = ask_version(&session->device, session->cache, &session->arena);
    if (!problem && !ask_architecture(&session->device, session->cache, name, &session->arena))
        return "ocloc no longer knows the target";
    return problem;
}

static const char *doubt(const struct session *session, const char *text, struct kiln_arena *arena)
{
    /* The driver acts on these itself, before it calls the compiler. */
    static const char *const options[] = {"-cl-intel-*-GRF-per-thread", "-cl-intel-gtpin-rera",
                                          "-cl-intel-greater-than-4GB-buffer-required",
                                          "-cl-intel-reqd-eu-thread-count", NULL};
    /* The driver has these only where it finds OpenGL, VA-API or the GPU's place on its bus. */
    static const char *const by_machine[] = {"cl_khr_gl_*", "cl_khr_pci_bus_info",
                                             "cl_intel_va_api_*", "cl_intel_sharing_format_query",
                                             NULL};
    /* An old ocloc has a list of extensions of its own, which agrees with the driver's on these. */
    static const char *const extensions[] = {"cl_khr_*", "cl_intel_*", NULL};
    static const char *const agreed[] = {"cl_khr_fp16",
                                         "cl_khr_fp64",
                                         "cl_khr_*_atomics",
                                         "cl_khr_byte_addressable_store",
                                         "cl_khr_3d_image_writes",
                                         "cl_khr_subgroup_ballot",
                                         "cl_khr_subgroup_shuffle*",
                                         "cl_khr_subgroup_non_uniform_*",
                                         "cl_khr_subgroup_clustered_reduce",
                                         "cl_khr_subgroup_extended_types",
                                         "cl_intel_subgroups*",
                                         "cl_intel_required_subgroup_size",
                                         NULL};
    /* ocloc takes a file with this anywhere in it for a C++ string, and compiles only the inside.
     */
    static const char raw_string[] = "R\"===(";
    if (strstr(text, raw_string))
        return raw_string;
    const char *word = first_word_among(text, options, NULL, arena);
    if (word)
        return word;
    if (release_of(session->device.target.driver_version) >= SHARES_EXTENSIONS)
        return first_word_among(text, by_machine, NULL, arena);
    return first_word_among(text, extensions, agreed, arena);
}

static bool is_whole(const struct kiln_unit *unit)
{
    return unit->form != KILN_FORM_LINK && !unit->object && !unit->constants.count;
}

static void compile(struct reply *reply, const struct session *session, const char *name,
                    const struct kiln_unit *unit, struct kiln_arena *arena)
{
    struct kiln_entry *entry = &reply->entry;
    if (!is_whole(unit)) {
        entry->state = KILN_ENTRY_FAILED;
        entry->note = ONLY_WHOLE;
        return;
    }
    build(reply, &session->device, session->cache, name, unit, arena);
    if (!reply->problem && reply->binary.size)
        reply->problem = intel_read_kernels(&entry->kernels, reply->binary, arena);
    if (reply->problem || !entry->kernels.count)
        reply->binary.size = 0;
    if (reply->problem)
        return;
    entry->log = reply->log;
    entry->state = entry->kernels.count ? KILN_ENTRY_FINISHED : KILN_ENTRY_SKIPPED;
    entry->note = entry->kernels.count ? NULL : NO_KERNEL_NOTE;
}

/*
 * ocloc accepts a name that nothing defines, and leaves it to the driver to refuse the program. A
 * mangled name is a built-in function's, unless the source has overloadable ones of its own.
 */
static const char *first_undefined(const struct spirv_module *module, struct kiln_bytes source,
                                   struct kiln_arena *arena)
{
    static const char *const built_in[] = {"_*", "llvm.*", "spirv.*", "intel_*", "printf"};
    const bool overloads = memmem(source.data, source.size, "overloadable", strlen("overloadable"));
    KILN_EACH (const char *, symbol, module->imports) {
        const char *name = *symbol;
        if (overloads && !fnmatch("_Z[1-9]*", name, 0)) {
            char *start;
            const size_t length = strtoul(name + 2, &start, 10);
            name = must(kiln_arena_text(arena, start, strnlen(start, length)));
        }
        bool known = false;
        for (size_t i = 0; i < KILN_COUNT(built_in); i++)
            known |= !fnmatch(built_in[i], name, 0);
        if (!known)
            return name;
    }
    return NULL;
}

static void diagnose_source(struct reply *reply, const struct session *session, const char *name,
                            const struct kiln_unit *unit, struct kiln_arena *arena)
{
    struct kiln_entry *entry = &reply->entry;
    struct spirv_module module;
    build(reply, NULL, session->cache, name, unit, arena);
    if (!reply->problem)
        reply->problem = read_module(&module, reply->binary, arena);
    if (reply->problem)
        return;
    entry->log = reply->log;
    entry->state = KILN_ENTRY_PLAIN;
    if (unit->object)
        return;
    const char *undefined = first_undefined(&module, unit->contents, arena);
    if (undefined) {
        reply->problem =
            FORMAT(arena, "it uses \"%s\", which is declared and not defined", undefined);
        reply->compile_error = true;
    }
    KILN_EACH (const char *, kernel, module.kernels)
        PUSH(arena, entry->kernels, (struct kiln_kernel){.name = *kernel});
    if (!entry->kernels.count) {
        entry->state = KILN_ENTRY_SKIPPED;
        entry->note = NO_KERNEL_NOTE;
    }
}

/* A link is left out, as in a build, but its sources can be read. A module has no front end. */
static void diagnose(struct reply *reply, struct session *session, const char *name,
                     const struct kiln_unit *unit, struct kiln_arena *arena)
{
    if (unit->form == KILN_FORM_SOURCE) {
        diagnose_source(reply, session, name, unit, arena);
    } else if (!is_whole(unit)) {
        for (size_t i = 0; i < unit->inputs.count && !reply->problem; i++)
            diagnose(reply, session, name, &unit->inputs.items[i], arena);
        reply->entry = (struct kiln_entry){.state = KILN_ENTRY_FAILED, .note = ONLY_WHOLE};
    } else if (session->device.architecture || !(reply->problem = open_compiler(session, name))) {
        compile(reply, session, name, unit, arena);
    }
    reply->binary.size = 0;
}

const struct target_kind intel_targets = {
    .prefix = "intel",
    .driver = KILN_DRIVER_INTEL,
    .needs = "ocloc, from the package intel-ocloc or else from the driver's",
    .package = "intel-opencl-icd",
    .limit = "if that is a newer GPU, it needs a newer ocloc, and perhaps a newer Kiln",
    .doubt = doubt,
    .list = list,
    .open = open_compiler,
    .compile = compile,
    .diagnose = diagnose,
};
