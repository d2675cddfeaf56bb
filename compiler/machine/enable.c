#include "compiler/machine/enable.h"

#include "cache/fail.h"
#include "cache/file.h"
#include "cache/output.h"
#include "compiler/folder.h"
#include "compiler/modules.h"
#include "compiler/print.h"
#include "runtime/host/loader.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *const files[] = {KILN_LAYER_FILE, KILN_VENDOR_FILE};

static bool mentions(struct kiln_bytes library, const char *variable)
{
    return library.size && memmem(library.data, library.size, variable, strlen(variable));
}

/* Asking a loader anything starts the drivers, so it is known by the variables that it reads. */
static struct loader examine_loader(struct kiln_arena *arena)
{
    Dl_info owner = {0};
    struct kiln_bytes library = {0};
    void *function = NULL;
    if (kiln_loader_open(NULL) == KILN_OK)
        memcpy(&function, &kiln_loader.clGetPlatformIDs, sizeof function);
    if (function && dladdr(function, &owner))
        kiln_file_read(&library, owner.dli_fname, arena, NULL);
    struct loader loader = {.path = owner.dli_fname};
    const bool is_ocl_icd = mentions(library, "OCL_ICD_PLATFORM_SORT");
    if (mentions(library, "OPENCL_LAYER_PATH"))
        loader.route = ROUTE_LAYER_FILE;
    else if (is_ocl_icd && mentions(library, "OPENCL_LAYERS"))
        loader.route = ROUTE_VENDOR_FILE;
    loader.harmed_by_vendor_file = is_ocl_icd && loader.route == ROUTE_NONE;
    return loader;
}

static bool exists(const char *path)
{
    struct stat info;
    return !lstat(path, &info);
}

struct layer_state layer_examine(struct kiln_arena *arena)
{
    struct layer_state state = {examine_loader(arena), kiln_machine_is_on(), NULL, NULL};
    if (!state.enabled)
        return state;
    const char *file = state.loader.route == ROUTE_VENDOR_FILE ? KILN_VENDOR_FILE : KILN_LAYER_FILE;
    state.module = listed_library(file, arena);
    if (!state.loader.path)
        state.problem = "there is no OpenCL loader: install one, such as ocl-icd-libopencl1";
    else if (state.loader.route == ROUTE_NONE)
        state.problem = FORMAT(arena,
                               "%s takes no layer from /etc/OpenCL, so programs that use this "
                               "loader need `kiln run`",
                               state.loader.path);
    else if (!state.module || access(state.module, R_OK))
        state.problem = FORMAT(arena, "%s is missing: run `kiln enable` again",
                               state.module ? state.module : file);
    return state;
}

static kiln_status check_rights(const char *file, kiln_error **error)
{
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s", file);
    do
        *strrchr(folder, '/') = 0;
    while (access(folder, F_OK) && strrchr(folder, '/') > folder);
    if (!eaccess(folder, W_OK))
        return KILN_OK;
    return KILN_FAIL(error, KILN_ERROR_IO, "cannot write in %s: %s%s", folder, strerror(errno),
                     errno == EACCES ? "; this needs root" : "");
}

static bool is_right(const char *file, const char *module, struct kiln_arena *arena)
{
    struct stat info;
    const char *listed = listed_library(file, arena);
    return listed && !strcmp(listed, module) && !stat(file, &info) && (info.st_mode & 0777) == 0644;
}

static kiln_status stage(struct kiln_output *output, const char *file, const char *line,
                         kiln_error **error)
{
    kiln_status status = folder_make_parents(file, error);
    if (status == KILN_OK)
        status = kiln_output_open(output, file, 0644, error);
    if (status == KILN_OK && (fchmod(output->fd, 0644) ||
                              !kiln_file_write(output->fd, (const uint8_t *)line, strlen(line))))
        status = KILN_FAIL_ERRNO(error, "write", file);
    return status;
}

/* Loaders have no use for an empty one. */
static void remove_empty_folders(void)
{
    rmdir("/etc/OpenCL/layers");
    rmdir(VENDORS_FOLDER);
    rmdir("/etc/OpenCL");
}

static kiln_status write_files(size_t count, const char *line, kiln_error **error)
{
    struct kiln_output outputs[KILN_COUNT(files)] = {{.fd = -1}, {.fd = -1}};
    kiln_status status = KILN_OK;
    umask(022);
    for (size_t i = 0; status == KILN_OK && i < count; i++)
        status = check_rights(files[i], error);
    if (status != KILN_OK)
        return status;
    for (size_t i = 0; status == KILN_OK && i < count; i++)
        status = stage(&outputs[i], files[i], line, error);
    for (size_t i = 0; status == KILN_OK && i < count; i++)
        status = kiln_output_commit(&outputs[i], true, error);
    for (size_t i = 0; i < count; i++)
        kiln_output_close(&outputs[i]);
    if (status != KILN_OK)
        remove_empty_folders();
    return status;
}

/* Root may know better, as on a developer's own machine, so it is not refused. */
static void warn_if_exposed(const char *module)
{
    kiln_error *error = NULL;
    if (check_root_only(module, &error) != KILN_OK)
        print_warning("every user's programs now load %s, but %s", module,
                      kiln_error_message(error));
    kiln_error_free(error);
}

kiln_status layer_enable(bool *changed, struct kiln_arena *arena, kiln_error **error)
{
    char module[PATH_MAX];
    kiln_status status = find_module(module, MACHINE_MODULE, arena, error);
    if (status != KILN_OK)
        return status;
    if (strpbrk(module, ":$\n"))
        return KILN_FAIL(error, KILN_ERROR_ARGUMENT,
                         "loaders cannot list %s: install Kiln where no path has a colon or a $",
                         module);
    /* Both, whatever the loader: it will be upgraded, and programs bring their own. */
    const size_t count = examine_loader(arena).harmed_by_vendor_file ? 1 : KILN_COUNT(files);
    *changed = false;
    for (size_t i = 0; i < count; i++)
        *changed |= !is_right(files[i], module, arena);
    if (*changed)
        status = write_files(count, FORMAT(arena, "%s\n", module), error);
    if (*changed && status == KILN_OK)
        warn_if_exposed(module);
    return status;
}

kiln_status layer_disable(bool *changed, kiln_error **error)
{
    *changed = kiln_machine_is_on();
    for (size_t i = 0; i < KILN_COUNT(files); i++)
        if (exists(files[i]) && check_rights(files[i], error) != KILN_OK)
            return KILN_ERROR_IO;
    for (size_t i = 0; i < KILN_COUNT(files); i++)
        if (exists(files[i]) && unlink(files[i]))
            return KILN_FAIL_ERRNO(error, "remove", files[i]);
    if (*changed)
        remove_empty_folders();
    return KILN_OK;
}
