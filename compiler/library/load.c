/* Telling the kinds of input apart, and reading a folder that has no manifest. */
#include "cache/fail.h"
#include "cache/file.h"
#include "cache/system.h"
#include "compiler/library/declare.h"
#include "compiler/library/manifest.h"
#include "compiler/library/names.h"
#include "compiler/library/places.h"
#include "compiler/tree.h"

#include <sys/stat.h>
#include <unistd.h>

static kiln_status load_yaml(struct library *library, const char *path,
                             const struct library_additions *additions, kiln_error **error)
{
    struct kiln_bytes bytes;
    const kiln_status status = kiln_file_read(&bytes, path, &library->arena, error);
    PUSH(&library->arena, library->inputs, path);
    return status == KILN_OK ? manifest_read(library, path, bytes, additions, error) : status;
}

static kiln_status load_manifest(struct library *library, const char *path,
                                 const struct library_additions *additions, kiln_error **error)
{
    kiln_status status = load_yaml(library, path, additions, error);
    for (size_t i = 0; status == KILN_OK && i < library->parts.count; i++) {
        const char *part = library->parts.items[i];
        if (strchr(part, '/'))
            return KILN_FAIL(error, KILN_ERROR_FORMAT, "%s: the part %s must be a file beside it",
                             path, part);
        status =
            load_yaml(library, path_from(library->base, part, &library->arena), additions, error);
    }
    return status;
}

/* Hidden files and folders are left out: editors, git and macOS keep their own there. */
static kiln_status find_sources(struct kiln_texts *out, struct library *library, const char *base,
                                kiln_error **error)
{
    struct kiln_arena *arena = &library->arena;
    struct tree tree;
    const kiln_status status = tree_list(&tree, base, TREE_VISIBLE, arena, error);
    KILN_EACH (const struct tree_item, item, tree)
        if (item->type == KILN_FILE_FOLDER)
            PUSH(arena, library->inputs, item->path);
        else if (name_is_source(item->name))
            PUSH(arena, *out, item->name);
    kiln_texts_sort(out);
    return status;
}

static bool identify(struct kiln_key *out, const char *path)
{
    struct kiln_file_info info;
    if (!kiln_system_stat(&info, path))
        return false;
    *out = kiln_key_of_bytes((struct kiln_bytes){(const uint8_t *)&info.id, sizeof info.id});
    return true;
}

/* A .cl file is always a program. A source with another suffix is one unless a .cl file includes
 * it. */
static kiln_status declare_sources(struct library *library, const char *base,
                                   struct kiln_texts sources,
                                   const struct library_additions *additions, kiln_error **error)
{
    kiln_status status = KILN_OK;
    struct kiln_texts others = {0};
    KILN_EACH (const char *, source, sources)
        if (!name_ends_with(*source, ".cl"))
            PUSH(&library->arena, others, *source);
        else if (status == KILN_OK)
            status = library_declare(
                library, &(struct declaration){.base = base, .source = *source}, additions, error);

    struct kiln_map included = {0};
    struct kiln_key file;
    for (size_t i = 0; others.count && i < library->inputs.count; i++)
        if (identify(&file, library->inputs.items[i]))
            set_add(&included, file);
    KILN_EACH (const char *, source, others)
        if (status == KILN_OK && !(identify(&file, path_from(base, *source, &library->arena)) &&
                                   kiln_map_get(&included, file)))
            status = library_declare(
                library, &(struct declaration){.base = base, .source = *source}, additions, error);
    kiln_map_release(&included);
    return status;
}

static kiln_status load_folder(struct library *library, const char *folder,
                               const struct library_additions *additions, kiln_error **error)
{
    char *base = FORMAT(&library->arena, "%s%s", folder, name_ends_with(folder, "/") ? "" : "/");
    const char *yaml = FORMAT(&library->arena, "%skiln.yaml", base);
    const char *yml = FORMAT(&library->arena, "%skiln.yml", base);
    const bool has_yaml = !access(yaml, F_OK), has_yml = !access(yml, F_OK);
    if (has_yaml && has_yml)
        return KILN_FAIL(error, KILN_ERROR_AMBIGUOUS,
                         "%s has both kiln.yaml and kiln.yml: remove one, or name one", folder);
    if (has_yaml || has_yml)
        return load_manifest(library, has_yaml ? yaml : yml, additions, error);

    struct kiln_texts sources = {0};
    const kiln_status status = find_sources(&sources, library, base, error);
    if (status == KILN_OK && !sources.count)
        return KILN_FAIL(error, KILN_ERROR_NOT_FOUND,
                         "%s has no kiln.yaml and no .cl file (nor .ocl, .clc or .opencl)", folder);
    return status == KILN_OK ? declare_sources(library, base, sources, additions, error) : status;
}

static kiln_status load_bundle(struct library *library, const char *path,
                               const struct library_additions *additions, kiln_error **error)
{
    kiln_error *cause = NULL;
    kiln_status status = kiln_bundle_open(&library->bundle, path, &cause);
    if (status != KILN_OK)
        kiln_error_set(error, status, 0, NULL, "%s%s", kiln_error_message(cause),
                       status != KILN_ERROR_FORMAT || name_ends_with(path, ".kiln")
                           ? ""
                           : "; give a folder, a .yaml manifest, a source file or a bundle");
    else if ((additions->options && *additions->options) || additions->folders.count)
        status =
            KILN_FAIL(error, KILN_ERROR_ARGUMENT,
                      "%s is a bundle, whose options are fixed: `kiln extract` it first", path);
    kiln_error_free(cause);
    PUSH(&library->arena, library->inputs, path);
    return status == KILN_OK ? library_unpack(library, library->bundle, error) : status;
}

/* Every bundle, even a damaged one, has a NUL among its first bytes. */
static bool starts_as_text(const char *path)
{
    uint8_t head[KILN_HEADER_BYTES];
    const int fd = kiln_system_open(path);
    if (fd < 0)
        return false;
    const ssize_t size = kiln_system_read_at(fd, head, sizeof head, 0);
    kiln_system_close(fd);
    return size > 0 && head[0] != (uint8_t)KILN_MAGIC[0] && !memchr(head, 0, (size_t)size);
}

kiln_status library_load(struct library *library, const char *input,
                         const struct library_additions *additions, kiln_error **error)
{
    static const struct library_additions none = {0};
    additions = additions ? additions : &none;
    input = FORMAT(&library->arena, "%s", input);
    struct stat info;
    if (stat(input, &info))
        return KILN_FAIL_ERRNO(error, "read", input);
    if (S_ISDIR(info.st_mode))
        return load_folder(library, input, additions, error);
    if (name_is_manifest(input))
        return load_manifest(library, input, additions, error);
    if (!name_is_source(input) && !name_is_module(input) &&
        (name_ends_with(input, ".kiln") || !starts_as_text(input)))
        return load_bundle(library, input, additions, error);
    const char *base = base_of(input, &library->arena);
    return library_declare(library,
                           &(struct declaration){.base = base, .source = input + strlen(base)},
                           additions, error);
}
