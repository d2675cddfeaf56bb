#include "cache/bundle/records.h"

_Static_assert(sizeof(enum kiln_entry_state) == sizeof(uint32_t), "enums are stored as U32 fields");

/*
 * A target has only each file's name and key. In an entry the path starts from the folder of the
 * driver's library, if the file lies there, and the entry is used only while each file still holds.
 */
#define T struct kiln_driver_file
KILN_SCHEMA(kiln_driver_file_schema, T,            //
            KILN_FIELD(1, TEXT, T, path, NULL),    //
            KILN_FIELD(2, KEY, T, key, NULL),      //
            KILN_FIELD(3, U64, T, modified, NULL), //
            KILN_FIELD(4, KEY, T, contents, NULL));
#undef T

/*
 * Tags 1 to 9 hold CL_PLATFORM_NAME, CL_PLATFORM_VERSION, CL_DEVICE_VENDOR, CL_DEVICE_NAME,
 * CL_DEVICE_VERSION, CL_DRIVER_VERSION, CL_DEVICE_ADDRESS_BITS in decimal,
 * CL_DEVICE_OPENCL_C_VERSION and CL_DEVICE_EXTENSIONS. Each is as the driver gives it, up to its
 * first NUL, but the extensions are sorted, each once, with one space between two. Tag 12 starts as
 * zeros, and each file of tag 13 pairs it with that file's key, as KILN_KEY_DRIVER.
 *
 * A device that finds nothing under its key tries the one that earlier releases made, with no tag
 * 12 and with tag 9 as the driver gives it. It does the same for each of its families.
 *
 * In a family, tag 1 is the `platform` of the driver's traits, and tag 4 is the name that it was
 * built under. runtime/core/drivers/families.c says which other tags it has.
 */
#define T struct kiln_target
KILN_SCHEMA(kiln_target_schema, T, //
            KILN_FIELD(1, TEXT, T, platform_name, NULL),
            KILN_FIELD(2, TEXT, T, platform_version, NULL),
            KILN_FIELD(3, TEXT, T, device_vendor, NULL), //
            KILN_FIELD(4, TEXT, T, device_name, NULL),   //
            KILN_FIELD(5, TEXT, T, device_version, NULL),
            KILN_FIELD(6, TEXT, T, driver_version, NULL),
            KILN_FIELD(7, TEXT, T, address_bits, NULL), //
            KILN_FIELD(8, TEXT, T, c_version, NULL),    //
            KILN_FIELD(9, TEXT, T, extensions, NULL),   //
            KILN_FIELD(10, TEXTS, T, environment, NULL),
            KILN_FIELD(11, TEXT, T, architecture, NULL), //
            KILN_FIELD(12, KEY, T, driver, NULL),
            KILN_FIELD(13, RECORDS, T, files, &kiln_driver_file_schema),
            KILN_FIELD(14, TEXT, T, salt, NULL));
#undef T

const char *kiln_lasting_device_name(const char *platform_name, const char *device_name,
                                     struct kiln_arena *arena)
{
    const char *linux_part =
        strcmp(platform_name, "rusticl") ? NULL : strstr(device_name, ", DRM ");
    return linux_part ? kiln_arena_text(arena, device_name, (size_t)(linux_part - device_name))
                      : device_name;
}

bool kiln_target_key(struct kiln_key *out, const struct kiln_target *target)
{
    struct kiln_target keyed = *target;
    keyed.files.count = 0;
    if (kiln_target_is_family(target))
        keyed.device_name = NULL;
    struct kiln_arena arena = {0};
    const bool made = (!keyed.device_name || !kiln_target_has_driver(target) ||
                       (keyed.device_name = kiln_lasting_device_name(
                            target->platform_name, target->device_name, &arena))) &&
                      kiln_fields_key(out, &kiln_target_schema, &keyed);
    kiln_arena_release(&arena);
    return made;
}

#define T struct kiln_source_file
static KILN_SCHEMA(source_file_schema, T,              //
                   KILN_FIELD(1, TEXT, T, name, NULL), //
                   KILN_FIELD(2, KEY, T, contents, NULL));
#undef T

#define T struct kiln_constant
KILN_SCHEMA(kiln_constant_schema, T,         //
            KILN_FIELD(1, U32, T, id, NULL), //
            KILN_FIELD(2, BYTES, T, value, NULL));
#undef T

#define T struct kiln_text_choice
static KILN_SCHEMA(choice_schema, T, //
                   KILN_FIELD(1, KEY, T, key, NULL),
                   KILN_FIELD(2, KEY, T, source.at[KILN_POSITIONS_NONE], NULL),
                   KILN_FIELD(3, KEY, T, source.at[KILN_POSITIONS_LINES], NULL),
                   KILN_FIELD(4, U32, T, start, NULL), //
                   KILN_FIELD(5, U32, T, end, NULL));
#undef T

/* A module's three source keys are all the key of its bytes. A link has none. */
#define T struct kiln_program
KILN_SCHEMA(kiln_program_schema, T,             //
            KILN_FIELD(1, TEXT, T, name, NULL), //
            KILN_FIELD(2, TEXT, T, options, NULL),
            KILN_FIELD(3, KEY, T, source.at[KILN_POSITIONS_NONE], NULL),
            KILN_FIELD(4, KEY, T, source.at[KILN_POSITIONS_LINES], NULL),
            KILN_FIELD(5, KEY, T, source.at[KILN_POSITIONS_FILES], NULL),
            KILN_FIELD(6, TEXTS, T, matrix, NULL),  //
            KILN_FIELD(7, TEXTS, T, kernels, NULL), //
            KILN_FIELD(8, TEXTS, T, folders, NULL),
            KILN_FIELD(9, RECORDS, T, files, &source_file_schema),
            KILN_FIELD(10, U32, T, form, NULL), //
            KILN_FIELD(11, BOOL, T, object, NULL),
            KILN_FIELD(12, RECORDS, T, constants, &kiln_constant_schema),
            KILN_FIELD(13, TEXT, T, link_options, NULL),
            KILN_FIELD(14, RECORDS, T, inputs, &kiln_program_schema),
            KILN_FIELD(15, TEXT, T, file, NULL),                                              //
            KILN_FIELD(16, TEXTS, T, provides, NULL),                                         //
            KILN_FIELD(17, TEXTS, T, candidates, NULL),                                       //
            KILN_FIELD(18, TEXT, T, tolerance, NULL), KILN_FIELD(19, TEXTS, T, forced, NULL), //
            KILN_FIELD(20, TEXT, T, choosers, NULL),
            KILN_FIELD(21, RECORDS, T, choices, &choice_schema),
            KILN_FIELD(22, BOOL, T, prepared, NULL), //
            KILN_FIELD(23, BYTES, T, edits, NULL));
#undef T

#define T struct kiln_kernel_name
KILN_SCHEMA(kiln_kernel_name_schema, T,         //
            KILN_FIELD(1, TEXT, T, name, NULL), //
            KILN_FIELD(2, TEXTS, T, programs, NULL));
#undef T

#define T struct kiln_argument
static KILN_SCHEMA(argument_schema, T,                 //
                   KILN_FIELD(1, U32, T, kind, NULL),  //
                   KILN_FIELD(2, TEXT, T, type, NULL), //
                   KILN_FIELD(3, U64, T, size, NULL),  //
                   KILN_FIELD(4, BYTES, T, value, NULL));
#undef T

#define T struct kiln_launch
KILN_SCHEMA(kiln_launch_schema, T,                 //
            KILN_FIELD(1, TEXT, T, kernel, NULL),  //
            KILN_FIELD(2, RANGE, T, global, NULL), //
            KILN_FIELD(3, RANGE, T, local, NULL),  //
            KILN_FIELD(4, RANGE, T, offset, NULL),
            KILN_FIELD(5, RECORDS, T, arguments, &argument_schema));
#undef T

#define T struct kiln_variant
KILN_SCHEMA(kiln_variant_schema, T,                //
            KILN_FIELD(1, TEXT, T, program, NULL), //
            KILN_FIELD(2, KEY, T, key, NULL),      //
            KILN_FIELD(3, TEXT, T, options, NULL),
            KILN_FIELD(4, TEXTS, T, required_extensions, NULL),
            KILN_FIELD(5, BOOL, T, optional, NULL),
            KILN_FIELD(6, RECORDS, T, launches, &kiln_launch_schema),
            KILN_FIELD(7, BOOL, T, may_fail, NULL), //
            KILN_FIELD(8, BOOL, T, candidate, NULL), KILN_FIELD(9, TEXTS, T, applications, NULL),
            KILN_FIELD(10, TEXTS, T, kernels, NULL));
#undef T

#define T struct kiln_parameter
static KILN_SCHEMA(parameter_schema, T,                //
                   KILN_FIELD(1, TEXT, T, name, NULL), //
                   KILN_FIELD(2, TEXT, T, type_name, NULL),
                   KILN_FIELD(3, U32, T, address_qualifier, NULL),
                   KILN_FIELD(4, U32, T, access_qualifier, NULL),
                   KILN_FIELD(5, U64, T, type_qualifier, NULL));
#undef T

#define T struct kiln_kernel
KILN_SCHEMA(kiln_kernel_schema, T,              //
            KILN_FIELD(1, TEXT, T, name, NULL), //
            KILN_FIELD(2, U32, T, argument_count, NULL),
            KILN_FIELD(3, TEXT, T, attributes, NULL), //
            KILN_FIELD(4, RANGE, T, required_size, NULL),
            KILN_FIELD(5, RECORDS, T, parameters, &parameter_schema),
            KILN_FIELD(6, U32, T, bad_index_error, NULL));
#undef T

/* Only a state that has a binary has a row in KILN_BINARIES. Only the command writes a recipe. */
#define T struct kiln_entry
KILN_SCHEMA(kiln_entry_schema, T,                 //
            KILN_FIELD(1, KEY, T, variant, NULL), //
            KILN_FIELD(2, KEY, T, target, NULL),  //
            KILN_FIELD(3, U32, T, state, NULL),   //
            KILN_FIELD(4, TEXT, T, note, NULL),   //
            KILN_FIELD(5, TEXT, T, log, NULL),
            KILN_FIELD(6, RECORDS, T, kernels, &kiln_kernel_schema),
            KILN_FIELD(7, RECORDS, T, baked, &kiln_launch_schema),
            KILN_FIELD(8, KEY, T, recipe, NULL), //
            KILN_FIELD(9, U32, T, failure, NULL),
            KILN_FIELD(10, RECORDS, T, built_with, &kiln_driver_file_schema),
            KILN_FIELD(11, TEXT, T, warnings, NULL));
KILN_SCHEMA(kiln_entry_driver_schema, T,
            KILN_FIELD(10, RECORDS, T, built_with, &kiln_driver_file_schema));
#undef T

#define T struct kiln_tuning
KILN_SCHEMA(kiln_tuning_schema, T, //
            KILN_FIELD(1, TEXT, T, platform_name, NULL),
            KILN_FIELD(2, TEXT, T, device_name, NULL), //
            KILN_FIELD(3, KEY, T, variant, NULL),      //
            KILN_FIELD(4, TEXT, T, kernel, NULL),      //
            KILN_FIELD(5, RANGE, T, global, NULL),     //
            KILN_FIELD(6, RANGE, T, local, NULL),      //
            KILN_FIELD(7, U32, T, proof, NULL),        //
            KILN_FIELD(8, TEXT, T, macros, NULL));
#undef T

bool kiln_tuning_key_as_of_old(struct kiln_key *out, const struct kiln_tuning *tuning)
{
    struct kiln_tuning question = {tuning->platform_name, tuning->device_name, tuning->variant,
                                   tuning->kernel, .global = tuning->global};
    struct kiln_range *global = &question.global;
    while (global->dimensions > 1 && global->values[global->dimensions - 1] == 1)
        global->values[--global->dimensions] = 0;
    return kiln_fields_key(out, &kiln_tuning_schema, &question);
}

bool kiln_tuning_key(struct kiln_key *out, const struct kiln_tuning *tuning)
{
    struct kiln_arena arena = {0};
    struct kiln_tuning keyed = *tuning;
    keyed.device_name = kiln_lasting_device_name(keyed.platform_name, keyed.device_name, &arena);
    const bool made = keyed.device_name && kiln_tuning_key_as_of_old(out, &keyed);
    kiln_arena_release(&arena);
    return made;
}
