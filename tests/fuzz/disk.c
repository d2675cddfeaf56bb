#include "tests/fuzz/disk.h"

#include "tests/fuzz/fuzz.h"

#include <errno.h>
#include <sys/stat.h>

static struct kiln_arena arena;
static struct kiln_map files;

int __wrap_stat64(const char *path, struct stat *info);
kiln_status __wrap_folder_make_parents(const char *file, kiln_error **error);
kiln_status __wrap_kiln_output_save(const char *path, struct kiln_bytes contents,
                                    kiln_error **error);
kiln_status __wrap_kiln_flatten(struct kiln_flat_source *out,
                                const struct kiln_flatten_input *input, struct kiln_arena *results,
                                kiln_error **error);
__typeof__(kiln_flatten) __real_kiln_flatten;

/* There are no files, and every name that ends with "include" is a folder. */
int __wrap_stat64(const char *path, struct stat *info)
{
    const char *name = strstr(path, "include");
    *info = (struct stat){.st_mode = S_IFDIR};
    errno = ENOENT;
    return name && !strcmp(name, "include") ? 0 : -1;
}

kiln_status __wrap_folder_make_parents(const char *file, kiln_error **error)
{
    (void)error;
    assert(!strncmp(file, "out/", 4) && !strstr(FORMAT(&arena, "%s/", file), "/../"));
    return KILN_OK;
}

kiln_status __wrap_kiln_output_save(const char *path, struct kiln_bytes contents,
                                    kiln_error **error)
{
    __wrap_folder_make_parents(path, error);
    const struct kiln_key name = kiln_key_of_text(path + strlen("out/"));
    assert(!kiln_map_get(&files, name));
    assert(kiln_map_put(&files, name,
                        kiln_arena_text(&arena, (const char *)contents.data, contents.size)));
    return KILN_OK;
}

static kiln_status read_file(struct kiln_bytes *out, const struct kiln_stand_in *self,
                             const char *name, kiln_error **error)
{
    (void)self, (void)error;
    const char *text = files.count ? kiln_map_get(&files, kiln_key_of_text(name))
                                   : "kernel void k() { __LINE__; }\n";
    *out = kiln_text_bytes(text ? text : "");
    return text ? KILN_OK : KILN_ERROR_NOT_FOUND;
}

kiln_status __wrap_kiln_flatten(struct kiln_flat_source *out,
                                const struct kiln_flatten_input *input, struct kiln_arena *results,
                                kiln_error **error)
{
    static const struct kiln_stand_in disk = {read_file};
    struct kiln_flatten_input redirected = *input;
    redirected.stand_in = input->stand_in ? input->stand_in : &disk;
    return __real_kiln_flatten(out, &redirected, results, error);
}

const char *disk_save(const struct library *library)
{
    if (library_save(library, "out", NULL) != KILN_OK)
        return NULL;
    return kiln_map_get(&files, kiln_key_of_text("kiln.yaml"));
}

void disk_clear(void)
{
    kiln_map_release(&files);
    kiln_arena_release(&arena);
}
