#include "compiler/bench/disk.h"

#include "compiler/tree.h"

#include <fcntl.h>
#include <mntent.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    USAGE_BLOCK_BYTES = 512
};

const char *disk_file_system(const char *path, struct kiln_arena *arena)
{
    const char *type = "unknown";
    size_t longest = 0;
    FILE *mounts = setmntent("/proc/self/mounts", "re");
    for (const struct mntent *mount; mounts && (mount = getmntent(mounts));) {
        const size_t length = strlen(mount->mnt_dir);
        if (length >= longest && !strncmp(path, mount->mnt_dir, length) &&
            (length == 1 || path[length] == '/')) {
            longest = length;
            type = FORMAT(arena, "%s", mount->mnt_type);
        }
    }
    if (mounts)
        endmntent(mounts);
    return type;
}

void disk_sync(const char *folder)
{
    const int fd = open(folder, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return;
    syncfs(fd);
    close(fd);
}

void disk_evict(const char *path)
{
    struct kiln_arena arena = {0};
    struct tree tree;
    tree_list(&tree, path, TREE_STORED, &arena, NULL);
    KILN_EACH (const struct tree_item, item, tree) {
        /* Drivers map their devices too, and those must not be opened. */
        const int fd =
            item->type == KILN_FILE_REGULAR ? open(item->path, O_RDONLY | O_CLOEXEC) : -1;
        if (fd < 0)
            continue;
        posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
        close(fd);
    }
    kiln_arena_release(&arena);
}

struct kiln_texts disk_mapped_files(struct kiln_arena *arena)
{
    struct kiln_texts files = {0};
    FILE *maps = fopen("/proc/self/maps", "re");
    char *line = NULL;
    for (size_t room = 0; maps && getline(&line, &room, maps) > 0;) {
        line[strcspn(line, "\n")] = 0;
        const char *path = strchr(line, '/');
        if (path && !access(path, R_OK))
            texts_add(&files, path, arena);
    }
    free(line);
    if (maps)
        fclose(maps);
    return files;
}

uint64_t disk_bytes_read(void)
{
    struct rusage usage;
    return getrusage(RUSAGE_SELF, &usage) ? 0 : (uint64_t)usage.ru_inblock * USAGE_BLOCK_BYTES;
}
