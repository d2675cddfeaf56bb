#include "cache/file.h"

#include "cache/fail.h"
#include "cache/limits.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static kiln_status read_open_file(struct kiln_bytes *out, int fd, const char *path,
                                  struct kiln_arena *arena, kiln_error **error)
{
    struct stat info;
    if (fstat(fd, &info))
        return KILN_FAIL_ERRNO(error, "read", path);
    if (S_ISDIR(info.st_mode))
        return KILN_FAIL(error, KILN_ERROR_NOT_FOUND, "cannot read %s: it is a folder", path);
    if (!S_ISREG(info.st_mode))
        return KILN_FAIL(error, KILN_ERROR_IO, "cannot read %s: it is not a regular file", path);
    if (info.st_size > KILN_MAX_FILE_BYTES)
        return KILN_FAIL(error, KILN_ERROR_LIMIT, "%s is larger than the limit of %d MiB", path,
                         KILN_MAX_FILE_BYTES >> 20);

    const size_t size = (size_t)info.st_size;
    uint8_t *bytes = kiln_arena_array(arena, size + 1, 1);
    if (!bytes)
        return KILN_FAIL_MEMORY(error);
    if (!kiln_file_read_at(fd, bytes, size, 0))
        return KILN_FAIL_ERRNO(error, "read", path);
    *out = (struct kiln_bytes){bytes, size};
    return KILN_OK;
}

kiln_status kiln_file_read(struct kiln_bytes *out, const char *path, struct kiln_arena *arena,
                           kiln_error **error)
{
    /* Without O_NONBLOCK, opening a FIFO would wait for a writer. */
    const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0 && (errno == ENOENT || errno == ENOTDIR || errno == ENAMETOOLONG))
        return KILN_FAIL(error, KILN_ERROR_NOT_FOUND, "cannot read %s: no such file", path);
    if (fd < 0)
        return KILN_FAIL_ERRNO(error, "read", path);
    const kiln_status status = read_open_file(out, fd, path, arena, error);
    close(fd);
    return status;
}

bool kiln_file_read_at(int fd, uint8_t *bytes, size_t size, uint64_t offset)
{
    for (size_t done = 0; done < size;) {
        const ssize_t got =
            TEMP_FAILURE_RETRY(pread(fd, bytes + done, size - done, (off_t)(offset + done)));
        if (got == 0)
            errno = ENODATA;
        if (got <= 0)
            return false;
        done += (size_t)got;
    }
    return true;
}

bool kiln_file_write(int fd, const uint8_t *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        const ssize_t put = TEMP_FAILURE_RETRY(write(fd, bytes + done, size - done));
        if (put < 0)
            return false;
        done += (size_t)put;
    }
    return true;
}
