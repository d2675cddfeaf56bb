#include "compiler/machine/installed.h"

#include "cache/fail.h"
#include "cache/file.h"
#include "runtime/host/machine.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    CHUNK_BYTES = 1 << 18,
    MOST_LINKS = 40 /* as in the kernel */
};

kiln_status key_of_file(struct kiln_key *out, const char *path, kiln_error **error)
{
    const int fd = kiln_system_open(path);
    if (fd < 0)
        return KILN_FAIL_ERRNO(error, "read", path);
    uint8_t *chunk = must(malloc(CHUNK_BYTES));
    *out = (struct kiln_key){0};
    ssize_t got;
    for (uint64_t at = 0; (got = kiln_system_read_at(fd, chunk, CHUNK_BYTES, at)) > 0;) {
        const struct kiln_bytes bytes = {chunk, (size_t)got};
        *out = kiln_key_of_pair(KILN_KEY_LOCAL, *out, kiln_key_of_bytes(bytes));
        at += bytes.size;
    }
    const kiln_status status = got < 0 ? KILN_FAIL_ERRNO(error, "read", path) : KILN_OK;
    free(chunk);
    kiln_system_close(fd);
    return status;
}

/* In a sticky folder nobody else can replace what root owns. They can add to it, though. */
static kiln_status check_one(struct stat *info, const char *path, bool may_be_sticky,
                             kiln_error **error)
{
    if (lstat(path, info))
        return KILN_FAIL_ERRNO(error, "read", path);
    const bool any_mode = S_ISLNK(info->st_mode) ||
                          (may_be_sticky && S_ISDIR(info->st_mode) && info->st_mode & S_ISVTX);
    if (kiln_machine_trusts(&(struct kiln_file_info){.owner = info->st_uid,
                                                     .permissions = any_mode ? 0 : info->st_mode}))
        return KILN_OK;
    return KILN_FAIL(error, KILN_ERROR_IO,
                     "users other than root can write %s: mend that with `%s`", path,
                     !info->st_uid            ? "chmod go-w"
                     : S_ISLNK(info->st_mode) ? "chown -h root"
                                              : "chown root");
}

/* `height` is 0 for the file, and 1 for its folder. Every link on the way is followed in turn. */
static kiln_status check_upwards(char *path, unsigned height, unsigned *links, kiln_error **error)
{
    for (char *slash = strrchr(path, '/'); slash; slash = strrchr(path, '/'), height++) {
        struct stat info;
        kiln_status status = check_one(&info, path, height > 1, error);
        if (status == KILN_OK && S_ISLNK(info.st_mode)) {
            char target[PATH_MAX] = "", next[2 * PATH_MAX];
            if (++*links > MOST_LINKS || readlink(path, target, sizeof target - 1) < 0)
                return KILN_FAIL(error, KILN_ERROR_IO, "cannot follow the link %s", path);
            snprintf(next, sizeof next, "%.*s%s", *target == '/' ? 0 : (int)(slash + 1 - path),
                     path, target);
            status = check_upwards(next, height, links, error);
        }
        if (status != KILN_OK)
            return status;
        *slash = 0;
    }
    return KILN_OK;
}

kiln_status check_root_only(const char *path, kiln_error **error)
{
    unsigned links = 0;
    char *copy = must(strdup(path));
    const kiln_status status = check_upwards(copy, 0, &links, error);
    free(copy);
    return status;
}

/* Drivers have no rights, and `kiln status` must tell every user the same. */
static kiln_status check_readable(const char *path, kiln_error **error)
{
    struct stat info;
    if (stat(path, &info) || info.st_mode & S_IROTH)
        return KILN_OK;
    return KILN_FAIL(error, KILN_ERROR_IO, "some users cannot read %s: mend that with `chmod a+r`",
                     path);
}

static struct installed_bundle examine_bundle(const char *path, struct kiln_arena *arena)
{
    struct installed_bundle found = {path, {{0}}, NULL};
    struct kiln_bundle *bundle = NULL;
    kiln_error *error = NULL;
    kiln_status status = check_root_only(path, &error);
    if (status == KILN_OK)
        status = check_readable(path, &error);
    if (status == KILN_OK)
        status = kiln_bundle_open(&bundle, path, &error);
    if (status == KILN_OK)
        status = key_of_file(&found.contents, path, &error);
    if (status != KILN_OK)
        found.problem = FORMAT(arena, "%s", kiln_error_message(error));
    kiln_bundle_close(bundle);
    kiln_error_free(error);
    return found;
}

static struct kiln_texts files_in(const char *folder, const char *suffix, struct kiln_arena *arena)
{
    struct kiln_texts paths = {0};
    must_succeed(kiln_file_list(&paths, folder, suffix, arena, NULL) != KILN_ERROR_MEMORY);
    return paths;
}

struct installed installed_find(struct kiln_arena *arena)
{
    static const char *const folders[] = {LOCAL_BUNDLES, PACKAGED_BUNDLES};
    struct installed installed = {0};
    for (size_t i = 0; i < KILN_COUNT(folders); i++) {
        const struct kiln_texts paths = files_in(folders[i], ".kiln", arena);
        KILN_EACH (const char *, path, paths)
            PUSH(arena, installed.bundles, examine_bundle(*path, arena));
    }
    installed.drivers = vendors_list(arena);
    return installed;
}
