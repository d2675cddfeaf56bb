/* Records as tagged fields, and the keys made of them. */
#include "cache/bundle/bundle.h"
#include "tests/support/sandbox.h"

#include <criterion/criterion.h>

TestSuite(fields, .init = sandbox_enter, .fini = sandbox_leave);

#define BYTES(literal) ((struct kiln_bytes){(const uint8_t *)(literal), sizeof(literal) - 1})

static kiln_status decode(struct kiln_kernel *kernel, struct kiln_bytes bytes)
{
    return kiln_fields_decode(kernel, &kiln_kernel_schema, bytes, &sandbox_arena);
}

Test(fields, the_encoding_is_as_documented)
{
    struct kiln_parameter parameter = {.name = "x"};
    const struct kiln_kernel kernel = {"add", 3, "", {2, {8, 4}}, {&parameter, 1}, 0};
    const struct kiln_bytes wanted = BYTES("\1\3\0\0\0add"
                                           "\2\10\0\0\0\3\0\0\0\0\0\0\0"
                                           "\4\20\0\0\0\10\0\0\0\0\0\0\0\4\0\0\0\0\0\0\0"
                                           "\5\6\0\0\0\1\1\0\0\0x");
    struct kiln_buffer got = {0};
    kiln_fields_encode(&got, &kiln_kernel_schema, &kernel);
    cr_assert_eq(got.size, wanted.size);
    cr_expect_arr_eq(got.data, wanted.data, wanted.size);
    kiln_buffer_release(&got);

    struct kiln_kernel read;
    cr_assert_eq(decode(&read, wanted), KILN_OK);
    cr_expect_str_eq(read.name, "add");
    cr_expect_str_eq(read.attributes, "");
    cr_expect_eq(read.argument_count, 3);
    cr_expect(kiln_range_equal(&read.required_size, &kernel.required_size));
    cr_assert_eq(read.parameters.count, 1);
    cr_expect_str_eq(read.parameters.items[0].name, "x");
}

Test(fields, unknown_tags_are_skipped)
{
    struct kiln_kernel kernel;
    cr_assert_eq(decode(&kernel, BYTES("\77\2\0\0\0??\0\0\0\0\0\1\1\0\0\0k")), KILN_OK);
    cr_expect_str_eq(kernel.name, "k");
}

Test(fields, malformed_fields_are_refused)
{
    const struct kiln_bytes cases[] = {
        BYTES("\1\0\0"),                      /* cut in the length */
        BYTES("\1\2\0\0\0k"),                 /* cut in the value */
        BYTES("\1\377\377\377\377k"),         /* a length that would wrap */
        BYTES("\1\2\0\0\0k\0"),               /* a NUL in text */
        BYTES("\2\4\0\0\0\1\0\0\0"),          /* a number of four bytes */
        BYTES("\2\10\0\0\0\0\0\0\0\1\0\0\0"), /* too large for its member */
        BYTES("\4\40\0\0\0four dimensions are one too many"),
        BYTES("\5\1\0\0\0\1"), /* damage inside a list */
    };
    struct kiln_kernel kernel;
    for (size_t i = 0; i < KILN_COUNT(cases); i++)
        cr_expect_eq(decode(&kernel, cases[i]), KILN_ERROR_FORMAT, "case %zu", i);
}

static struct kiln_key key_of(struct kiln_target target)
{
    struct kiln_key key;
    cr_assert(kiln_fields_key(&key, &kiln_target_schema, &target));
    return key;
}

Test(fields, every_field_of_a_target_is_in_its_key)
{
    const char *variable = "1";
    const struct kiln_target targets[] = {{.platform_name = ""},
                                          {.platform_name = "1"},
                                          {.platform_version = "1"},
                                          {.device_vendor = "1"},
                                          {.device_name = "1"},
                                          {.device_version = "1"},
                                          {.driver_version = "1"},
                                          {.address_bits = "1"},
                                          {.c_version = "1"},
                                          {.extensions = "1"},
                                          {.environment = {&variable, 1}},
                                          {.platform_name = "11"},
                                          {.platform_name = "1", .platform_version = "1"}};
    for (size_t i = 0; i < KILN_COUNT(targets); i++)
        for (size_t j = 0; j < i; j++)
            cr_expect(!kiln_key_equal(key_of(targets[i]), key_of(targets[j])), "%zu, %zu", i, j);
}

Test(fields, keys_are_as_documented)
{
    /* XXH3-128 of nothing, from xxHash's specification. */
    const struct kiln_key empty = kiln_key_of_text("");
    cr_expect_str_eq(kiln_key_to_text(empty).text, "99aa06d3014798d86001c324468d497f");

    struct kiln_key first, second;
    memcpy(first.bytes, "0123456789abcdef", 16);
    memcpy(second.bytes, "ghijklmnopqrstuv", 16);
    cr_expect(kiln_key_equal(kiln_entry_key(first, second),
                             kiln_key_of_bytes(BYTES("E\20\0\0\0"
                                                     "0123456789abcdef"
                                                     "\2\20\0\0\0ghijklmnopqrstuv"))));

    cr_expect(kiln_key_from_text(&first, kiln_key_to_text(empty).text) &&
              kiln_key_equal(first, empty));
    cr_expect(!kiln_key_from_text(&first, "99aa06d3014798d86001c324468d497"));
    cr_expect(!kiln_key_from_text(&first, "99aa06d3014798d86001c324468d497f0"));
}
