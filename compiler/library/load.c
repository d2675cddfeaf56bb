/* Telling the kinds of input apart, and reading a folder that has no manifest. */
#include "cache/fail.h"
#include "cache/file.h"
#include "compiler/library/manifest.h"

#include <errno.h>
#include <fts.h>
#include <sys/stat.h>
#include <unistd.h>

static bool ends_with(const char *text, const char *suffix)
{
    const size_t length = strlen(text);
    return length >= strlen(suffix) && !strcasecmp(text + length - strlen(suffix), suffix);
}

static kiln_status load_manifest(struct library *library, const char *path,
                                 const struct library_additions *additions, kiln_error **error)
{
    struct kiln_bytes bytes;
    const kiln_status status = kiln_file_read(&bytes, path, &library->arena, error);
    PUSH(&library->arena, library->inputs, path);
    return status == KILN_OK ? manifest_read(library, path, bytes, additions, error) : status;
}

/* Hidden files and folders are left out: editors, git and macOS keep their own there. */
static kiln_status find_sources(struct kiln_texts *out, struct library *library, char *base,
                                kiln_error **error)
{
    struct kiln_arena *arena = &library->arena;
    FTS *walk = fts_open((char *[]){base, NULL}, FTS_LOGICAL | FTS_NOCHDIR, NULL);
    if (!walk)
        return KILN_FAIL_ERRNO(error, "read", base);
    kiln_status status = KILN_OK;
    for (FTSENT *file; status == KILN_OK && (file = fts_read(walk));) {
        if (file->fts_level && file->fts_name[0] == '.') {
            fts_set(walk, file, FTS_SKIP);
        } else if (file->fts_info == FTS_DNR || file->fts_info == FTS_ERR) {
            errno = file->fts_errno;
            status = KILN_FAIL_ERRNO(error, "read", file->fts_path);
        } else if (file->fts_info == FTS_D) {
            PUSH(arena, library->inputs, FORMAT(arena, "%s", file->fts_path));
        } else if (file->fts_info != FTS_DP && ends_with(file->fts_name, ".cl")) {
            const char *name = file->fts_path + strlen(base);
            PUSH(arena, *out, FORMAT(arena, "%s", name + strspn(name, "/")));
        }
    }
    fts_close(walk);
    kiln_texts_sort(out);
    return status;
}

static kiln_status load_folder(struct library *library, const char *folder,
                               const struct library_additions *additions, kiln_error **error)
{
    char *base = FORMAT(&library->arena, "%s%s", folder, ends_with(folder, "/") ? "" : "/");
    const char *yaml = FORMAT(&library->arena, "%skiln.yaml", base);
    const char *yml = FORMAT(&library->arena, "%skiln.yml", base);
    const bool has_yaml = !access(yaml, F_OK), has_yml = !access(yml, F_OK);
    if (has_yaml && has_yml)
        return KILN_FAIL(error, KILN_ERROR_AMBIGUOUS,
                         "%s has both kiln.yaml and kiln.yml: remove one, or name one", folder);
    if (has_yaml || has_yml)
        return load_manifest(library, has_yaml ? yaml : yml, additions, error);

    struct kiln_texts sources = {0};
    kiln_status status = find_sources(&sources, library, base, error);
    if (status == KILN_OK && !sources.count)
        return KILN_FAIL(error, KILN_ERROR_NOT_FOUND, "%s has no kiln.yaml and no .cl file",
                         folder);
    for (size_t i = 0; status == KILN_OK && i < sources.count; i++)
        status = library_declare(library,
                                 &(struct declaration){.base = base, .source = sources.items[i]},
                                 additions, error);
    return status;
}

static kiln_status load_bundle(struct library *library, const char *path,
                               const struct library_additions *additions, kiln_error **error)
{
    kiln_error *cause = NULL;
    kiln_status status = kiln_bundle_open(&library->bundle, path, &cause);
    if (status != KILN_OK)
        kiln_error_set(error, status, 0, NULL, "%s%s", kiln_error_message(cause),
                       status != KILN_ERROR_FORMAT || ends_with(path, ".kiln")
                           ? ""
                           : "; give a folder, a .yaml manifest, a .cl file or a bundle");
    else if ((additions->options && *additions->options) || additions->folders.count)
        status =
            KILN_FAIL(error, KILN_ERROR_ARGUMENT,
                      "%s is a bundle, whose options are fixed: `kiln extract` it first", path);
    kiln_error_free(cause);
    PUSH(&library->arena, library->inputs, path);
    return status == KILN_OK ? library_unpack(library, library->bundle, error) : status;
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
    if (ends_with(input, ".yaml") || ends_with(input, ".yml"))
        return load_manifest(library, input, additions, error);
    if (!ends_with(input, ".cl"))
        return load_bundle(library, input, additions, error);
    const char *base = base_of(input, &library->arena);
    return library_declare(library,
                           &(struct declaration){.base = base, .source = input + strlen(base)},
                           additions, error);
}
