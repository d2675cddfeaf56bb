/*
 * The bundle becomes an ordinary array, which compiler caches, visibility flags and link-time
 * optimisation all understand. It is spelt as a string, since a compiler reads that many times
 * faster, and in less memory, than a list of numbers.
 */
#include "cache/bundle/bundle.h"
#include "cache/fail.h"
#include "cache/file.h"
#include "cache/output.h"
#include "compiler/commands/commands.h"
#include "compiler/inspect/audit.h"
#include "compiler/overwrite.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>

#define MARK "/* Written by `kiln embed`"
#define DECLARATIONS                                 \
    "#include <stddef.h>\n\n"                        \
    "#ifdef __cplusplus\nextern \"C\" {\n#endif\n\n" \
    "extern const unsigned char %s[];\n"             \
    "extern const size_t %s_size;\n\n"               \
    "#ifdef __cplusplus\n}\n#endif\n"

enum {
    LINE_BYTES = 1000, /* even as escapes, within the 4095 characters that C asks of a line */
    FLUSH_BYTES = 1 << 20
};

static const char *symbol_name(struct cli *cli)
{
    const char *given = cli_value(cli, "name");
    char *name = given ? FORMAT(&cli->arena, "%s", given)
                       : FORMAT(&cli->arena, "%s", kiln_base_name(cli->operands.items[0]));
    for (char *at = name; *at; at++)
        if (!isalnum((unsigned char)*at))
            *at = '_';
    const bool starts_well = *name && !isdigit((unsigned char)*name);
    if (given && (!starts_well || strcmp(given, name)))
        cli_misuse(cli, "--name takes a C identifier, not \"%s\"", given);
    return starts_well ? name : FORMAT(&cli->arena, "bundle_%s", name);
}

/* Only letters and digits stand for themselves: no trigraph or directive can be spelt with them. */
static void add_line(struct kiln_buffer *out, const uint8_t *bytes, size_t size)
{
    char line[4 * LINE_BYTES], *at = line;
    for (size_t i = 0; i < size; i++) {
        const uint8_t byte = bytes[i];
        if (byte < 128 && isalnum(byte)) {
            *at++ = (char)byte;
            continue;
        }
        const bool digit_follows = i + 1 < size && isdigit(bytes[i + 1]);
        *at++ = '\\';
        for (int shift = 6; shift >= 0; shift -= 3)
            if (digit_follows || !shift || byte >> shift)
                *at++ = (char)('0' + (byte >> shift & 7));
    }
    kiln_buffer_add_text(out, "\n\"");
    kiln_buffer_add(out, (const uint8_t *)line, (size_t)(at - line));
    kiln_buffer_add_text(out, "\"");
}

static kiln_status flush(struct kiln_buffer *text, const struct kiln_output *output,
                         kiln_error **error)
{
    must_succeed(!text->failed);
    const bool written = kiln_file_write(output->fd, text->data, text->size);
    text->size = 0;
    return written ? KILN_OK : KILN_FAIL_ERRNO(error, "write", output->path);
}

static kiln_status write_array(const struct kiln_output *output, const char *name, FILE *bundle,
                               const char *path, kiln_error **error)
{
    struct kiln_buffer text = {0};
    kiln_buffer_format(&text,
                       MARK ". */\n" DECLARATIONS "\n"
                            "#ifdef __GNUC__\n"
                            "#pragma GCC diagnostic push\n"
                            "#pragma GCC diagnostic ignored \"-Woverlength-strings\"\n"
                            "#endif\n"
                            "const unsigned char %s[] =",
                       name, name, name);
    kiln_status status = KILN_OK;
    uint8_t bytes[LINE_BYTES];
    for (size_t size; status == KILN_OK && (size = fread(bytes, 1, sizeof bytes, bundle));) {
        add_line(&text, bytes, size);
        if (text.size >= FLUSH_BYTES)
            status = flush(&text, output, error);
    }
    if (status == KILN_OK && ferror(bundle))
        status = KILN_FAIL_ERRNO(error, "read", path);
    kiln_buffer_format(&text,
                       ";\n#ifdef __GNUC__\n#pragma GCC diagnostic pop\n#endif\n"
                       "const size_t %s_size = sizeof %s - 1;\n",
                       name, name);
    if (status == KILN_OK)
        status = flush(&text, output, error);
    kiln_buffer_release(&text);
    return status;
}

static kiln_status save_source(const char *path, const char *name, const char *input,
                               kiln_error **error)
{
    FILE *bundle = fopen(input, "rbe");
    if (!bundle)
        return KILN_FAIL_ERRNO(error, "open", input);
    struct kiln_output output;
    kiln_status status = kiln_output_open(&output, path, 0666, error);
    if (status == KILN_OK)
        status = write_array(&output, name, bundle, input, error);
    if (status == KILN_OK)
        status = kiln_output_commit(&output, true, error);
    kiln_output_close(&output);
    fclose(bundle);
    return status;
}

static const char *header_text(const char *name, struct kiln_arena *arena)
{
    return FORMAT(arena, MARK ". Pass these to kiln_open_memory(). */\n" DECLARATIONS, name, name);
}

/* `suffixes` ends with NULL. */
static const char *checked_output(struct cli *cli, const char *path, const char *const *suffixes)
{
    const char *dot = path ? strrchr(path, '.') : NULL;
    struct kiln_texts all = {(const char **)suffixes, 0};
    bool known = !path;
    for (; suffixes[all.count]; all.count++)
        known |= dot && !strcmp(dot, suffixes[all.count]);
    if (!known)
        cli_misuse(cli, "the file name \"%s\" must end in %s", path,
                   texts_join(&all, " or ", &cli->arena));
    return path;
}

static kiln_status prepare_output(const char *path, const struct cli *cli, kiln_error **error)
{
    const kiln_status status = may_overwrite(path, MARK, "from `kiln embed`", error);
    return status == KILN_OK ? output_prepare(path, cli->operands, error) : status;
}

static int run(struct cli *cli)
{
    static const char *const sources[] = {".c", ".cc", ".cpp", ".cxx", NULL};
    static const char *const headers[] = {".h", ".hpp", NULL};
    const char *input = cli->operands.items[0], *name = symbol_name(cli);
    const char *output = checked_output(cli, cli_required(cli, "output"), sources);
    const char *header = checked_output(cli, cli_value(cli, "header"), headers);
    if (header && same_file(header, output))
        cli_misuse(cli, "--header and --output name the same file");
    struct kiln_bundle *bundle;
    kiln_error *error = NULL;
    kiln_status status = kiln_bundle_open(&bundle, input, &error);
    struct kiln_texts faults = {0};
    if (status == KILN_OK)
        audit_bundle(&faults, bundle, &cli->arena);
    if (faults.count)
        status = KILN_FAIL(&error, KILN_ERROR_FORMAT, "%s", faults.items[0]);
    if (status == KILN_OK)
        status = prepare_output(output, cli, &error);
    if (status == KILN_OK && header)
        status = prepare_output(header, cli, &error);
    if (status == KILN_OK && header)
        status = kiln_output_save(header, kiln_text_bytes(header_text(name, &cli->arena)), &error);
    if (status == KILN_OK)
        status = save_source(output, name, input, &error);
    kiln_bundle_close(bundle);
    return status == KILN_OK ? EXIT_DONE : (int)print_error(error);
}

const struct command command_embed = {
    .name = "embed",
    .usage = "BUNDLE -o OUT.c [OPTIONS]",
    .summary = "write a C file that links a bundle into an executable",
    .description = "Writes a C file that defines `const unsigned char NAME[]` and `const size_t\n"
                   "NAME_size`, for kiln_open_memory(). It is an ordinary array that holds the\n"
                   "bundle's bytes, so write the file again whenever the bundle changes.\n",
    .options =
        (const struct cli_option[]){
            {"output", 'o', "FILE", "the file to write: .c, or for C++ .cc, .cpp or .cxx"},
            {"header", 0, "FILE", "also write the declarations, for C and C++"},
            {"name", 0, "NAME", "the symbol (default: app_kiln for app.kiln)"},
            {0},
        },
    .least_operands = 1,
    .most_operands = 1,
    .run = run,
};
