/* The binary that a program reads back from a finished one is the spare, byte for byte. */
#include "runtime/drivers/pocl_export.h"

#include "tests/support/sandbox.h"

#include <criterion/criterion.h>
#include <zlib.h>

TestSuite(pocl_export, .init = sandbox_enter, .fini = sandbox_leave);

static struct kiln_bytes finished(const char *root_name, const char *root_text, const char *code)
{
    static const uint8_t header[77] = {'p', 'o', 'c', 'l', 'b', 'i', 'n', [16] = 9};
    static const uint8_t description[64];
    struct kiln_pocl_file root_file = {root_name, kiln_text_bytes(root_text)};
    struct kiln_pocl_file code_file = {"/k/0-0-0/k.so", kiln_text_bytes(code)};
    struct kiln_pocl_files root = {&root_file, 1};
    struct kiln_pocl_kernel kernel = {.description = {description, sizeof description},
                                      .files = {&code_file, 1}};
    struct kiln_pocl_binary binary = {
        .header = {header, sizeof header}, .roots = {&root, 1}, .kernels = {&kernel, 1}};
    return kiln_pocl_write_finished(&binary, &sandbox_arena);
}

/* `cut` bytes of the deflated spare are missing. */
static bool reads_back(const char *loaded_code, const char *spare_code, size_t cut)
{
    const struct kiln_bytes spare = finished(KILN_POCL_BITCODE, "bitcode", spare_code);
    struct kiln_pocl_binary loaded;
    cr_assert_eq(kiln_pocl_binary_read(&loaded, finished(KILN_POCL_NO_BITCODE, "", loaded_code),
                                       &sandbox_arena),
                 KILN_OK);
    uint8_t deflated[1024];
    uLongf size = sizeof deflated;
    cr_assert_eq(compress2(deflated, &size, spare.data, spare.size, Z_NO_COMPRESSION), Z_OK);
    struct kiln_pocl_export export = {.spare = {deflated, size - cut}, .spare_size = spare.size};
    kiln_pocl_export_make(&export, &loaded, NULL, &sandbox_arena);
    return export.ready.size == spare.size && !memcmp(export.ready.data, spare.data, spare.size);
}

Test(pocl_export, kernels_that_were_loaded_are_not_inflated_again)
{
    cr_assert(reads_back("code", "code", 0));
    cr_assert(reads_back("code", "code", 16));
}

Test(pocl_export, a_spare_with_other_kernels_is_inflated_whole)
{
    cr_assert(reads_back("code", "CODE", 0));
    cr_assert(reads_back("code", "longer code", 0));
    cr_assert(reads_back(kiln_arena_format(&sandbox_arena, "%999s", "code"), "code", 0));
    cr_assert_not(reads_back("code", "CODE", 16));
}
