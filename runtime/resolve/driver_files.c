#include "runtime/resolve/driver_files.h"

#include "cache/file.h"

#include <link.h>
#include <sys/stat.h>
#include <time.h>

#define T struct kiln_driver_file
static KILN_SCHEMA(file_schema, T,                        //
                   KILN_FIELD(1, TEXT, T, path, NULL),    //
                   KILN_FIELD(2, U64, T, size, NULL),     //
                   KILN_FIELD(3, U64, T, modified, NULL), //
                   KILN_FIELD(4, U64, T, changed, NULL));
#undef T

#define T struct kiln_driver_files
KILN_SCHEMA(kiln_driver_files_schema, T,           //
            KILN_FIELD(1, TEXT, T, library, NULL), //
            KILN_FIELD(2, RECORDS, T, list, &file_schema));
#undef T

static uint64_t loaded_at; /* when Kiln came into the process; set before any other code runs */

static uint64_t read_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return kiln_time_nanoseconds(now);
}

uint64_t kiln_driver_files_now(void)
{
    return read_clock(CLOCK_REALTIME_COARSE);
}

/* A device with no clock starts in the past, where every file seems to be new. */
static bool is_changed_since(const struct kiln_driver_file *file, uint64_t time)
{
    return file->changed >= time && file->changed <= read_clock(CLOCK_REALTIME);
}

bool kiln_driver_changed_since(const struct kiln_driver_files *files, uint64_t time)
{
    KILN_EACH (const struct kiln_driver_file, file, files->list)
        if (is_changed_since(file, time))
            return true;
    return false;
}

__attribute__((constructor)) static void note_load(void)
{
    loaded_at = kiln_driver_files_now();
}

bool kiln_driver_file_stat(struct kiln_driver_file *out, const char *path)
{
    struct stat info;
    if (stat(path, &info))
        return false;
    *out = (struct kiln_driver_file){path, (uint64_t)info.st_size, (uint64_t)info.st_mtime,
                                     kiln_time_nanoseconds(info.st_ctim)};
    return true;
}

static bool is_as_recorded(struct kiln_driver_file *now, const char *path,
                           const struct kiln_driver_file *recorded, uint64_t stored)
{
    return kiln_driver_file_stat(now, path) && now->size == recorded->size &&
           now->modified == recorded->modified &&
           (now->changed == recorded->changed || now->changed <= stored);
}

const char *kiln_driver_changed_on_disk(const struct kiln_driver_files *files, uint64_t stored)
{
    struct kiln_driver_file now;
    KILN_EACH (const struct kiln_driver_file, file, files->list)
        if (!is_as_recorded(&now, file->path, file, stored))
            return file->path;
    return NULL;
}

struct search {
    const char *name;
    const char *path; /* of the loaded object with that name; drivers stay loaded while in use */
};

static int match_object(struct dl_phdr_info *object, size_t size, void *data)
{
    (void)size;
    struct search *search = data;
    if (!strcmp(kiln_base_name(object->dlpi_name), search->name))
        search->path = object->dlpi_name;
    return search->path != NULL;
}

static const char *find_loaded(const char *name)
{
    struct search search = {name, NULL};
    dl_iterate_phdr(match_object, &search);
    return search.path;
}

const char *kiln_driver_changed_in_process(const struct kiln_driver_files *files, uint64_t stored)
{
    if (*files->library && !find_loaded(files->library))
        return files->library;
    KILN_EACH (const struct kiln_driver_file, file, files->list) {
        const char *loaded = find_loaded(kiln_base_name(file->path));
        const char *path = loaded ? loaded : file->path;
        struct kiln_driver_file now;
        if (!is_as_recorded(&now, path, file, stored) ||
            (loaded && is_changed_since(&now, loaded_at)))
            return path;
    }
    return NULL;
}
