#include "cache/output.h"

#include "cache/fail.h"
#include "cache/file.h"
#include "cache/system.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* mkstemp() would ignore the umask. The name comes from the clock: getrandom() blocks at boot. */
static kiln_status create_temporary(struct kiln_output *output, mode_t mode, kiln_error **error)
{
    const char *slash = strrchr(output->path, '/');
    const int folder_length = slash ? (int)(slash + 1 - output->path) : 0;
    const size_t size = (size_t)folder_length + sizeof KILN_TEMPORARY_PREFIX + 16;
    char *name = calloc(1, size);
    if (!name)
        return KILN_FAIL_MEMORY(error);
    do {
        snprintf(name, size, "%.*s" KILN_TEMPORARY_PREFIX "%08" PRIx32 "%08" PRIx32, folder_length,
                 output->path, (uint32_t)kiln_system_process(),
                 (uint32_t)kiln_system_now().tv_nsec);
        output->fd = kiln_system_create(name, mode);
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
    const bool closed = kiln_system_close(output->fd);
    output->fd = -1;
    if (!closed || !kiln_system_rename(output->temporary, output->path))
        return KILN_FAIL_ERRNO(error, "write", output->path);
    free(output->temporary);
    output->temporary = NULL;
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
