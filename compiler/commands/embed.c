/* The assembler reads the bundle itself, so no compiler has to parse its bytes. */
#include "cache/bundle/bundle.h"
#include "cache/fail.h"
#include "cache/file.h"
#include "cache/output.h"
#include "compiler/commands/commands.h"
#include "compiler/inspect/audit.h"
#include "compiler/overwrite.h"

#include <ctype.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>

#define MARK "/* Written by `kiln embed`"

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

/* For an assembler string inside a C string. */
static void add_path(struct kiln_buffer *out, const char *path)
{
    for (const unsigned char *at = (const unsigned char *)path; *at; at++)
        kiln_buffer_format(out, isalnum(*at) || strchr("/._-", *at) ? "%c" : "\\\\%03o", *at);
}

/* The id makes the text change with the bundle, which build systems and ccache cannot see. */
static void add_source(struct kiln_buffer *out, const char *name, const char *path,
                       const struct kiln_bundle *bundle)
{
    kiln_buffer_format(out,
                       MARK " for bundle %016" PRIx64 ". */\n"
                            "#include <stddef.h>\n\n"
                            "__asm__(\".pushsection .rodata.%s, \\\"a\\\"\\n\"\n"
                            "        \".globl %s\\n\"\n"
                            "        \".type %s, STT_OBJECT\\n\"\n"
                            "        \"%s:\\n\"\n"
                            "        \".incbin \\\"",
                       bundle->id, name, name, name, name);
    add_path(out, path);
    kiln_buffer_format(out,
                       "\\\"\\n\"\n"
                       "        \".L%s_end:\\n\"\n"
                       "        \".size %s, . - %s\\n\"\n"
                       "        \".balign 8\\n\"\n"
                       "        \".globl %s_size\\n\"\n"
                       "        \".type %s_size, STT_OBJECT\\n\"\n"
                       "        \"%s_size:\\n\"\n"
                       "        \".dc.a .L%s_end - %s\\n\"\n"
                       "        \".size %s_size, . - %s_size\\n\"\n"
                       "        \".popsection\");\n",
                       name, name, name, name, name, name, name, name, name, name);
}

static const char *header_text(const char *name, struct kiln_arena *arena)
{
    return FORMAT(arena,
                  MARK ". Pass these to kiln_open_memory(). */\n"
                       "#include <stddef.h>\n\n"
                       "#ifdef __cplusplus\nextern \"C\" {\n#endif\n\n"
                       "extern const unsigned char %s[];\n"
                       "extern const size_t %s_size;\n\n"
                       "#ifdef __cplusplus\n}\n#endif\n",
                  name, name);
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
        cli_misuse(cli, "the name \"%s\" must end in %s", path,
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
    char path[PATH_MAX];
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
    if (status == KILN_OK && !realpath(input, path))
        status = KILN_FAIL_ERRNO(&error, "open", input);
    if (status == KILN_OK && header)
        status = kiln_output_save(header, kiln_text_bytes(header_text(name, &cli->arena)), &error);
    if (status == KILN_OK) {
        struct kiln_buffer source = {0};
        add_source(&source, name, path, bundle);
        status = kiln_output_save(output, keep_buffer(&source, &cli->arena), &error);
    }
    kiln_bundle_close(bundle);
    return status == KILN_OK ? EXIT_DONE : (int)print_error(error);
}

const struct command command_embed = {
    .name = "embed",
    .usage = "BUNDLE -o OUT.c [OPTIONS]",
    .summary = "write a C file that links a bundle into an executable",
    .description =
        "Writes a C file that defines `const unsigned char NAME[]` and `const size_t\n"
        "NAME_size`, for kiln_open_memory(). The file names the bundle by its full path,\n"
        "for the assembler to read, so generate it in your build and keep the bundle\n"
        "there. It suits GCC and Clang for any ELF target.\n",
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
