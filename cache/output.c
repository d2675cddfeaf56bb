#include "cache/output.h"

#include "cache/fail.h"
#include "cache/file.h"
#include "cache/system.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    NAME_DIGITS = 16,
    ABANDONED_SECONDS = 600 /* after this long, a process with the writer's number is another */
};

/* Fails with EEXIST if the name is taken, or the file was reclaimed before it could be locked. */
static int create_locked(const char *name, mode_t mode)
{
    struct kiln_file_info info;
    const int fd = kiln_system_create(name, mode);
    if (fd < 0)
        return fd;
    /* On a file system with no locks, only age gets a file reclaimed. */
    const bool lost = kiln_system_lock(fd) ? !kiln_system_lstat(&info, name) : errno == EWOULDBLOCK;
    if (!lost)
        return fd;
    kiln_system_close(fd);
    errno = EEXIST;
    return -1;
}

/* mkstemp() would ignore the umask. The name comes from the clock: getrandom() blocks at boot. */
static kiln_status create_temporary(struct kiln_output *output, mode_t mode, kiln_error **error)
{
    const char *slash = strrchr(output->path, '/');
    const int folder_length = slash ? (int)(slash + 1 - output->path) : 0;
    const size_t size = (size_t)folder_length + sizeof KILN_TEMPORARY_PREFIX + NAME_DIGITS;
    char *name = calloc(1, size);
    if (!name)
        return KILN_FAIL_MEMORY(error);
    do {
        snprintf(name, size, "%.*s" KILN_TEMPORARY_PREFIX "%08" PRIx32 "%08" PRIx32, folder_length,
                 output->path, (uint32_t)kiln_system_process(),
                 (uint32_t)kiln_system_now().tv_nsec);
        output->fd = create_locked(name, mode);
    } while (output->fd < 0 && errno == EEXIST);
    if (output->fd < 0) {
        kiln_error_set_errno(error, "write", output->path);
        free(name);
        return KILN_ERROR_IO;
    }
    output->temporary = name;
    return KILN_OK;
}

kiln_status kiln_output_open(struct kiln_output *output, const char *path, mode_t mode,
                             kiln_error **error)
{
    *output = (struct kiln_output){.fd = -1};
    struct kiln_file_info old;
    const bool exists = kiln_system_stat(&old, path);
    if (exists && old.type != KILN_FILE_REGULAR)
        return KILN_FAIL(error, KILN_ERROR_IO, "cannot write %s: it is %s", path,
                         old.type == KILN_FILE_FOLDER ? "a folder" : "not a regular file");
    output->path = exists ? kiln_system_real_path(path) : strdup(path);
    if (!output->path)
        return KILN_FAIL_ERRNO(error, "write", path);
    const kiln_status status = create_temporary(output, mode, error);
    /* File systems with no permissions refuse this, and nothing is lost there. */
    if (status == KILN_OK && exists)
        kiln_system_set_permissions(output->fd, old.permissions);
    return status;
}

kiln_status kiln_output_commit(struct kiln_output *output, bool durable, kiln_error **error)
{
    if (durable && !kiln_system_sync(output->fd))
        return KILN_FAIL_ERRNO(error, "write", output->path);
    if (!kiln_system_flush(output->fd) || !kiln_system_rename(output->temporary, output->path))
        return KILN_FAIL_ERRNO(error, "write", output->path);
    free(output->temporary);
    output->temporary = NULL;
    /* A child that was forked meanwhile shares the lock, and would keep it. */
    kiln_system_unlock(output->fd);
    return KILN_OK;
}

void kiln_output_close(struct kiln_output *output)
{
    if (output->fd >= 0)
        kiln_system_close(output->fd);
    if (output->temporary)
        kiln_system_unlink(output->temporary);
    free(output->temporary);
    free(output->path);
    *output = (struct kiln_output){.fd = -1};
}

bool kiln_output_is_temporary(const char *name)
{
    const size_t prefix = strlen(KILN_TEMPORARY_PREFIX);
    return !strncmp(name, KILN_TEMPORARY_PREFIX, prefix) &&
           strspn(name + prefix, "0123456789abcdef") == NAME_DIGITS && !name[prefix + NAME_DIGITS];
}

/* The lock speaks for writers in other containers, and the process for Kiln 0.1, which takes none.
 */
bool kiln_output_reclaim(const char *temporary)
{
    const int fd = kiln_system_open_no_link(temporary);
    if (fd < 0)
        return true;
    const uint64_t digits = strtoull(temporary + strlen(temporary) - NAME_DIGITS, NULL, 16);
    const pid_t writer = (pid_t)(digits >> 32 & INT32_MAX);
    struct kiln_file_info info;
    bool abandoned = kiln_system_fstat(&info, fd) && info.type == KILN_FILE_REGULAR;
    if (abandoned && info.modified.tv_sec > kiln_system_now().tv_sec - ABANDONED_SECONDS)
        abandoned = !kiln_system_process_exists(writer) && kiln_system_lock(fd);
    else if (abandoned)
        abandoned = kiln_system_lock(fd) || errno != EWOULDBLOCK;
    const bool failed = abandoned && !kiln_system_unlink(temporary) && errno != ENOENT;
    const int cause = errno;
    kiln_system_close(fd);
    errno = cause;
    return !failed;
}

kiln_status kiln_output_save(const char *path, struct kiln_bytes contents, kiln_error **error)
{
    struct kiln_output output;
    kiln_status status = kiln_output_open(&output, path, 0666, error);
    if (status == KILN_OK && !kiln_file_write(output.fd, contents.data, contents.size))
        status = KILN_FAIL_ERRNO(error, "write", path);
    if (status == KILN_OK)
        status = kiln_output_commit(&output, true, error);
    kiln_output_close(&output);
    return status;
}
