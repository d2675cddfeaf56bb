/*
 * PoCL's first link in a process parses its whole library of built-in functions, which takes
 * several times as long as the compiler. All that the link finds is a name that neither side
 * defines. An object is LLVM's bitcode, so the LLVM that PoCL has loaded can list its names, and
 * the library's are in its file as plain text.
 */
#include "compiler/drivers/pocl_object.h"

#include "cache/file.h"
#include "compiler/library/names.h"
#include "runtime/core/opencl/export.h"
#include "runtime/host/drivers/pocl_binary.h"
#include "runtime/host/loader.h"

#include <dlfcn.h>

enum {
    SPIR_KERNEL = 76 /* a calling convention */
};

/* LLVM's C interface is stable across its releases. */
struct llvm_context;
struct llvm_buffer;
struct llvm_module;
struct llvm_value;

struct llvm {
    struct llvm_context *(*ContextCreate)(void);
    void (*ContextDispose)(struct llvm_context *);
    struct llvm_buffer *(*CreateMemoryBufferWithMemoryRange)(const uint8_t *, size_t, const char *,
                                                             int);
    int (*GetBitcodeModuleInContext2)(struct llvm_context *, struct llvm_buffer *,
                                      struct llvm_module **);
    struct llvm_value *(*GetFirstFunction)(struct llvm_module *);
    struct llvm_value *(*GetNextFunction)(struct llvm_value *);
    struct llvm_value *(*GetFirstGlobal)(struct llvm_module *);
    struct llvm_value *(*GetNextGlobal)(struct llvm_value *);
    int (*IsDeclaration)(struct llvm_value *);
    unsigned (*GetFunctionCallConv)(struct llvm_value *);
    const char *(*GetValueName2)(struct llvm_value *, size_t *);
};

/* False for a PoCL that has LLVM inside it, with its names hidden. */
static bool find_llvm(struct llvm *out, const char *driver)
{
    void *library = dlopen(driver, RTLD_LAZY | RTLD_NOLOAD);
    if (!library)
        return false;
#define FIND(name) (*(void **)&out->name = dlsym(library, "LLVM" #name))
    const bool found = FIND(ContextCreate) && FIND(ContextDispose) &&
                       FIND(CreateMemoryBufferWithMemoryRange) &&
                       FIND(GetBitcodeModuleInContext2) && FIND(GetFirstFunction) &&
                       FIND(GetNextFunction) && FIND(GetFirstGlobal) && FIND(GetNextGlobal) &&
                       FIND(IsDeclaration) && FIND(GetFunctionCallConv) && FIND(GetValueName2);
#undef FIND
    dlclose(library);
    return found;
}

/* Empty unless the device has just one such library. */
static struct kiln_bytes read_built_ins(const struct kiln_device *device, struct kiln_arena *arena)
{
    struct kiln_texts paths = {0};
    KILN_EACH (const struct kiln_driver_file, file, device->files)
        if (name_ends_with(file->path, ".bc"))
            PUSH(arena, paths, file->path);
    struct kiln_bytes library;
    return paths.count == 1 && kiln_file_read(&library, paths.items[0], arena, NULL) == KILN_OK
               ? library
               : (struct kiln_bytes){0};
}

/* A short name of the user's own could be found inside another, so only these are looked for. */
static bool is_built_in(const char *name, struct kiln_bytes library)
{
    if (!strncmp(name, "llvm.", strlen("llvm.")))
        return true;
    return (!strncmp(name, "_Z", 2) || !strncmp(name, "_cl_", 4) || !strcmp(name, "printf")) &&
           memmem(library.data, library.size, name, strlen(name));
}

static bool read_module(struct kiln_kernels *out, const struct llvm *llvm,
                        struct llvm_module *module, struct kiln_bytes library,
                        struct kiln_arena *arena)
{
    for (struct llvm_value *variable = llvm->GetFirstGlobal(module); variable;
         variable = llvm->GetNextGlobal(variable))
        if (llvm->IsDeclaration(variable))
            return false;
    for (struct llvm_value *function = llvm->GetFirstFunction(module); function;
         function = llvm->GetNextFunction(function)) {
        size_t length;
        const char *text = llvm->GetValueName2(function, &length);
        const char *name = must(kiln_arena_text(arena, text, length));
        if (llvm->IsDeclaration(function) && !is_built_in(name, library))
            return false;
        if (llvm->GetFunctionCallConv(function) == SPIR_KERNEL)
            PUSH(arena, *out, (struct kiln_kernel){.name = name});
    }
    return out->count != 0;
}

static struct kiln_bytes bitcode_of(cl_program object, cl_device_id device,
                                    struct kiln_arena *arena)
{
    struct kiln_bytes bytes;
    struct kiln_pocl_binary binary;
    if (kiln_export_binary(&bytes, &kiln_loader, object, device, arena) != CL_SUCCESS ||
        kiln_pocl_binary_read(&binary, bytes, arena) != KILN_OK)
        return (struct kiln_bytes){0};
    const struct kiln_pocl_file *file = kiln_pocl_root_file(&binary, KILN_POCL_BITCODE);
    return file ? file->contents : (struct kiln_bytes){0};
}

bool pocl_read_object(struct kiln_kernels *out, cl_program object, const struct session *session,
                      struct kiln_arena *arena)
{
    const struct kiln_device *device = &session->device;
    struct llvm llvm;
    if (!device->files.count || !find_llvm(&llvm, device->files.items[0].path))
        return false;
    const struct kiln_bytes bitcode = bitcode_of(object, device->id, arena);
    const struct kiln_bytes library = read_built_ins(device, arena);
    if (!bitcode.size || !library.size)
        return false;

    /* The context owns the module, and that the buffer. */
    struct llvm_context *context = llvm.ContextCreate();
    struct llvm_buffer *buffer =
        llvm.CreateMemoryBufferWithMemoryRange(bitcode.data, bitcode.size, "object", false);
    struct llvm_module *module;
    const bool links = !llvm.GetBitcodeModuleInContext2(context, buffer, &module) &&
                       read_module(out, &llvm, module, library, arena);
    llvm.ContextDispose(context);
    return links;
}
