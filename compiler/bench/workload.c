#include "compiler/bench/workload.h"

#include "compiler/launch/types.h"

#include <CL/cl.h>
#include <stdlib.h>

enum {
    GUESSED_ITEMS = 64,
    GUESSED_BYTES_PER_ITEM = 16,
    LEAST_BUFFER = 1 << 16,
    MOST_BUFFER = 1 << 28,
    GUESSED_LOCAL = 1 << 13
};

/* The size of a scalar or a vector such as float4; 0 for any other type. */
static size_t value_size(const char *name, struct kiln_arena *arena)
{
    const size_t length = strcspn(name, "123468");
    const struct scalar_type *type = scalar_type_named(FORMAT(arena, "%.*s", (int)length, name));
    const size_t width = name[length] ? strtoul(name + length, NULL, 10) : 1;
    return type && width <= 16 ? type->size * (width == 3 ? 4 : width) : 0;
}

static bool guess_arguments(struct kiln_launch *launch, const struct kiln_kernel *kernel,
                            struct kiln_arena *arena)
{
    double bytes = GUESSED_BYTES_PER_ITEM;
    for (uint32_t i = 0; i < launch->global.dimensions; i++)
        bytes *= (double)(launch->global.values[i] + launch->offset.values[i]);
    struct kiln_arguments arguments = {0};
    KILN_EACH (const struct kiln_parameter, parameter, kernel->parameters) {
        const size_t size = value_size(parameter->type_name, arena);
        struct kiln_argument argument = {
            KILN_ARGUMENT_VALUE, "", 0, {NEW(arena, uint8_t, size), size}};
        if (parameter->address_qualifier == CL_KERNEL_ARG_ADDRESS_LOCAL)
            argument = (struct kiln_argument){KILN_ARGUMENT_LOCAL, "", GUESSED_LOCAL, {0}};
        else if (strchr(parameter->type_name, '*') && bytes <= MOST_BUFFER)
            argument = (struct kiln_argument){
                KILN_ARGUMENT_BUFFER, "", (uint64_t)bytes + LEAST_BUFFER, {0}};
        else if (!size)
            return false;
        PUSH(arena, arguments, argument);
    }
    launch->arguments = arguments;
    return arguments.count == kernel->argument_count;
}

static struct step make_step(struct step step, const struct kiln_kernel *kernel, bool guess,
                             struct kiln_arena *arena)
{
    const struct kiln_range *required = &kernel->required_size;
    if (!step.launch.kernel)
        step.launch = (struct kiln_launch){
            .kernel = kernel->name,
            .global = required->dimensions ? *required : (struct kiln_range){1, {GUESSED_ITEMS}}};
    if (required->dimensions && !step.launch.local.dimensions) {
        step.launch.local = *required;
        step.launch.local.dimensions = step.launch.global.dimensions;
    }
    step.runs = step.launch.arguments.count || !kernel->argument_count;
    if (!step.runs && guess)
        step.runs = step.guessed = guess_arguments(&step.launch, kernel, arena);
    return step;
}

static int compare_kernels(const void *left, const void *right)
{
    const struct kiln_kernel *a = left, *b = right;
    return strcmp(a->name, b->name);
}

static void add_variant(struct workload *workload, struct library *library, struct step common,
                        struct kiln_key target, bool guess)
{
    const struct kiln_launches *launches = &common.variant->launches;
    struct kiln_entry entry;
    if (kiln_bundle_get_entry(&entry, library->bundle, kiln_entry_key(common.variant->key, target),
                              &library->arena, NULL) != KILN_OK ||
        !kiln_entry_has_binary(&entry) || !entry.kernels.count)
        return;
    qsort(entry.kernels.items, entry.kernels.count, sizeof *entry.kernels.items, compare_kernels);
    KILN_EACH (const struct kiln_kernel, kernel, entry.kernels) {
        struct step step = common;
        for (size_t i = 0; i < launches->count && !step.launch.kernel; i++)
            if (!strcmp(launches->items[i].kernel, kernel->name))
                step.launch = launches->items[i];
        if (step.launch.kernel || !launches->count)
            PUSH(&library->arena, *workload, make_step(step, kernel, guess, &library->arena));
    }
}

struct workload workload_of(struct library *library, struct kiln_key target, bool guess)
{
    struct workload workload = {0};
    KILN_EACH (struct program *, program, library->programs)
        KILN_EACH (const struct kiln_variant, variant, (*program)->variants)
            add_variant(&workload, library, (struct step){.program = *program, .variant = variant},
                        target, guess);
    return workload;
}
