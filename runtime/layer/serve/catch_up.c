#include "runtime/layer/serve/catch_up.h"

/* The application may have released its embedded headers, so they are made anew. */
static bool build_as_before(const struct kiln_object *program, const struct kiln_outcome *previous,
                            const struct kiln_built *built, struct kiln_arena *arena)
{
    const struct kiln_embedded_headers embedded =
        previous->keyed ? previous->keyed->headers : (struct kiln_embedded_headers){0};
    cl_program *headers = kiln_arena_array(arena, embedded.count, sizeof *headers);
    const char **names = kiln_arena_array(arena, embedded.count, sizeof *names);
    struct kiln_build_call call = {previous->original, 1, &built->device.id, built->options,
                                   .object = previous->kind == KILN_OUTCOME_DEFERRED};
    bool ready = headers && names;
    for (size_t i = 0; ready && i < embedded.count; i++) {
        const char *text = (const char *)embedded.items[i].text.data;
        names[i] = embedded.items[i].name;
        headers[i] = kiln_program_from_source(program->context, 1, &text, NULL, NULL);
        if ((ready = headers[i] != NULL))
            call.header_count++;
    }
    if (call.header_count) {
        call.headers = headers;
        call.header_names = names;
    }
    const bool caught_up = ready && kiln_key_holds(built->variant, program, &call) &&
                           kiln_pass_build(&call) == CL_SUCCESS;
    for (cl_uint i = 0; i < call.header_count; i++)
        kiln_program_release(headers[i]);
    return caught_up;
}

bool kiln_catch_up(const struct kiln_object *program, const struct kiln_outcome *previous,
                   struct kiln_device_ids others)
{
    struct kiln_arena arena = {0};
    bool caught_up = true;
    for (size_t i = 0; caught_up && kiln_outcome_stands_in(previous) && i < previous->built.count;
         i++) {
        const struct kiln_built *built = &previous->built.items[i];
        caught_up = kiln_device_ids_has(others, built->device.id) ||
                    build_as_before(program, previous, built, &arena);
    }
    kiln_arena_release(&arena);
    return caught_up;
}
