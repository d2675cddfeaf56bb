#include "cache/rewrite.h"

#include "cache/fail.h"
#include "cache/file.h"
#include "cache/turn.h"

#include <stdlib.h>

/* Opening it makes NFS ask the server. */
static struct kiln_file_info look(const char *path)
{
    struct kiln_file_info info = {0};
    const int fd = kiln_system_open(path);
    if (fd >= 0) {
        kiln_system_fstat(&info, fd);
        kiln_system_close(fd);
    }
    return info;
}

void kiln_rewrite_begin(struct kiln_rewrite *out, const char *path, unsigned milliseconds)
{
    *out = (struct kiln_rewrite){.path = path};
    char *real = kiln_system_real_path(path);
    const char *file = real ? real : path;
    struct kiln_buffer folder = {0};
    kiln_buffer_format(&folder, "%.*s.", (int)(kiln_base_name(file) - file), file);
    if (!folder.failed)
        kiln_turn_take(&out->turn, kiln_buffer_text(&folder), milliseconds);
    kiln_buffer_release(&folder);
    free(real);
    out->seen = look(path);
}

kiln_status kiln_rewrite_check(const struct kiln_rewrite *rewrite, kiln_error **error)
{
    if (!rewrite->path)
        return KILN_OK;
    const struct kiln_file_info now = look(rewrite->path), *seen = &rewrite->seen;
    if (!now.size || (now.id.inode == seen->id.inode && now.size == seen->size &&
                      now.modified.tv_sec == seen->modified.tv_sec &&
                      now.modified.tv_nsec == seen->modified.tv_nsec))
        return KILN_OK;
    return KILN_FAIL(error, KILN_ERROR_IO,
                     "another process has just written %s, and that is kept: try again",
                     rewrite->path);
}

void kiln_rewrite_end(struct kiln_rewrite *rewrite)
{
    kiln_temporary_remove(&rewrite->turn);
    rewrite->path = NULL;
}
