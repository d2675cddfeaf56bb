#include "tests/fake/image.h"

#include "cache/bundle/format.h"
#include "cache/source/flatten.h"
#include "cache/source/scan.h"
#include "tests/support/seeded.h"

#include <CL/cl.h>

#define SPACE " \t\r\n"
#define T struct fake_image
static KILN_SCHEMA(image_schema, T,                       //
                   KILN_FIELD(1, TEXT, T, device, NULL),  //
                   KILN_FIELD(2, TEXT, T, version, NULL), //
                   KILN_FIELD(3, TEXT, T, options, NULL), //
                   KILN_FIELD(4, KEY, T, source, NULL),
                   KILN_FIELD(5, RECORDS, T, kernels, &kiln_kernel_schema),
                   KILN_FIELD(6, TEXTS, T, answers, NULL),   //
                   KILN_FIELD(7, BOOL, T, incomplete, NULL), //
                   KILN_FIELD(8, BYTES, T, padding, NULL));
#undef T

struct compiler {
    const char *source;
    struct kiln_build_options options;
    struct kiln_arena *arena;
};

static const char *first_error(const char *source, struct kiln_arena *arena)
{
    struct kiln_scanner scanner = {.at = source};
    const char *error = NULL;
    int depth = 0;
    for (struct kiln_line line; !error && kiln_scan_line(&scanner, &line);) {
        const char *word = kiln_directive_operand(line.directive ? line.directive : "", "");
        depth += !strncmp(word, "if", 2) - !strncmp(word, "endif", 5);
        if (!depth && kiln_directive_operand(word, "error"))
            error = kiln_arena_format(arena, "error: %s\n", kiln_directive_operand(word, "error"));
    }
    kiln_buffer_release(&scanner.directive);
    return error;
}

/* A number's own text, or a macro's value; NULL for anything else. */
static const char *value_of(const struct compiler *compiler, const char *term, size_t length)
{
    if (*term >= '0' && *term <= '9')
        return term;
    const char *name = kiln_arena_text(compiler->arena, term, length);
    const char *definition = kiln_arena_format(compiler->arena, "#define %s ", name);
    const char *given = kiln_options_macro(&compiler->options, name);
    const char *defined = strstr(compiler->source, definition);
    return given ? given : defined ? defined + strlen(definition) : NULL;
}

static const char *answer_of(const struct compiler *compiler, const char *body)
{
    const char *at = body + strspn(body, SPACE "){");
    at += kiln_identifier_length(at);
    if (strncmp(at, "[0] =", 5))
        return "";
    long sum = 0;
    for (at += 5; *at != ';';) {
        at += strspn(at, SPACE "+");
        const size_t length = kiln_identifier_length(at);
        const char *value = length ? value_of(compiler, at, length) : NULL;
        if (!value)
            return "";
        sum += strtol(value, NULL, 0);
        at += length;
    }
    return kiln_arena_format(compiler->arena, "%ld", sum);
}

/* Takes the last word for the name, and the one before it for the type. */
static struct kiln_parameter parse_parameter(char *text, struct kiln_arena *arena)
{
    const bool pointer = strchr(text, '*');
    struct kiln_parameter parameter = {
        .name = "",
        .address_qualifier = !pointer                    ? CL_KERNEL_ARG_ADDRESS_PRIVATE
                             : strstr(text, "local ")    ? CL_KERNEL_ARG_ADDRESS_LOCAL
                             : strstr(text, "constant ") ? CL_KERNEL_ARG_ADDRESS_CONSTANT
                                                         : CL_KERNEL_ARG_ADDRESS_GLOBAL,
        .access_qualifier = CL_KERNEL_ARG_ACCESS_NONE};
    for (const char *word; (word = strtok_r(text, SPACE "*", &text)); parameter.name = word)
        parameter.type_name = kiln_arena_format(arena, "%s%s", parameter.name, pointer ? "*" : "");
    return parameter;
}

static void add_kernel(struct fake_image *image, const struct compiler *compiler, const char *name)
{
    struct kiln_arena *arena = compiler->arena;
    struct kiln_kernel kernel = {kiln_arena_text(arena, name, kiln_identifier_length(name)),
                                 .attributes = ""};
    const char *list = name + strspn(name + strlen(kernel.name), SPACE "(") + strlen(kernel.name);
    const size_t length = strcspn(list, ")");
    char *rest = kiln_arena_text(arena, list, length);
    struct kiln_parameters *parameters = &kernel.parameters;
    for (char *text; (text = strtok_r(rest, ",", &rest)) && strcmp(text, "void");) {
        parameters->items =
            kiln_arena_grow(arena, parameters->items, parameters->count, sizeof *parameters->items);
        parameters->items[parameters->count++] = parse_parameter(text, arena);
        kernel.argument_count++;
    }
    const size_t count = image->answers.count++;
    image->kernels.items = kiln_arena_grow(arena, image->kernels.items, count, sizeof kernel);
    image->answers.items = kiln_arena_grow(arena, image->answers.items, count, sizeof(char *));
    image->kernels.items[image->kernels.count++] = kernel;
    image->answers.items[count] = answer_of(compiler, list + length);
}

const char *fake_compile(struct fake_image *image, const char *source, struct kiln_arena *arena)
{
    static const char opening[] = "kernel void ";
    struct compiler compiler = {.source = source, .arena = arena};
    if (kiln_options_parse(&compiler.options, image->options, arena, NULL) != KILN_OK)
        return "error: the options are too long\n";
    struct kiln_flat_source flat;
    if (strstr(source, "#include") && kiln_flatten_text(&flat, kiln_text_bytes(source),
                                                        &compiler.options, arena, NULL) == KILN_OK)
        compiler.source = source = flat.text;
    /* Without the opening marker, so that a file's name is not in its binary. */
    const char *newline = strncmp(source, "#line 1 ", 8) ? NULL : strchr(source, '\n');
    image->source = kiln_key_of_text(newline ? newline + 1 : source);
    for (const char *at = source; (at = strstr(at, opening));)
        add_kernel(image, &compiler, at += strlen(opening));
    return strstr(source, "error") ? first_error(source, arena) : NULL;
}

void fake_image_encode(struct kiln_buffer *out, const struct fake_image *image, size_t padding)
{
    struct kiln_buffer noise = {0};
    uint64_t state =
        kiln_checksum(kiln_text_bytes(image->options), kiln_load64(image->source.bytes));
    while (noise.size < padding)
        kiln_buffer_add64(&noise, seeded_next(&state) & 0x0f0f0f0f0f0f0f0f);
    struct fake_image padded = *image;
    padded.padding = (struct kiln_bytes){noise.data, padding};
    kiln_fields_encode(out, &image_schema, &padded);
    kiln_buffer_add64(out, kiln_checksum(kiln_buffer_bytes(out), 0));
    kiln_buffer_release(&noise);
}

bool fake_image_decode(struct fake_image *out, struct kiln_bytes binary, struct kiln_arena *arena)
{
    if (binary.size < KILN_CHECKSUM_BYTES)
        return false;
    binary.size -= KILN_CHECKSUM_BYTES;
    const bool sound = kiln_load64(binary.data + binary.size) == kiln_checksum(binary, 0) &&
                       kiln_fields_decode(out, &image_schema, binary, arena) == KILN_OK;
    out->padding = (struct kiln_bytes){0};
    return sound;
}
