#include "compiler/bench/workload.h"

#include "compiler/inspect/entry.h"
#include <stdlib.h>

enum {
    GUESSED_ITEMS = 64
};

static struct step make_step(struct step step, const struct kiln_kernel *kernel)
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
    return step;
}

static int compare_kernels(const void *left, const void *right)
{
    const struct kiln_kernel *a = left, *b = right;
    return strcmp(a->name, b->name);
}

static void add_variant(struct workload *workload, struct library *library, struct step common,
                        const struct kiln_device *device)
{
    const struct kiln_key target = entry_target(library->bundle, common.variant->key, device);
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
            PUSH(&library->arena, *workload, make_step(step, kernel));
    }
}

struct workload workload_of(struct library *library, const struct kiln_device *device)
{
    struct workload workload = {0};
    KILN_EACH (struct program *, program, library->programs)
        KILN_EACH (const struct kiln_variant, variant, (*program)->variants)
            add_variant(&workload, library, (struct step){.program = *program, .variant = variant},
                        device);
    return workload;
}
