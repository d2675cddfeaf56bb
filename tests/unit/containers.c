/* The arena, the buffer and the map, and tidy names. */
#include "cache/source/header.h"

#include <criterion/criterion.h>

Test(containers, sizes_that_overflow_fail)
{
    struct kiln_arena arena = {0};
    cr_expect_null(kiln_arena_array(&arena, SIZE_MAX / 2 + 2, 2));
    cr_expect_null(kiln_arena_array(&arena, SIZE_MAX - 1, 1));

    struct kiln_buffer buffer = {0};
    kiln_buffer_add_text(&buffer, "kept");
    cr_expect_null(kiln_buffer_extend(&buffer, SIZE_MAX - 2));
    kiln_buffer_add_text(&buffer, "dropped");
    cr_expect(buffer.failed && buffer.size == 4);
    cr_expect_str_empty(kiln_buffer_text(&buffer));
    kiln_buffer_release(&buffer);
}

Test(containers, terminal_escapes_are_not_printed_raw)
{
    struct kiln_buffer buffer = {0};
    kiln_buffer_add_printable(&buffer, "\033[2J\r\177\302\233 Jörg 测试\t\n\302");
    cr_expect_str_eq(kiln_buffer_text(&buffer), "\\x1b[2J\\x0d\\x7f\\x9b Jörg 测试\t\n\302");
    kiln_buffer_release(&buffer);
}

Test(containers, a_map_keeps_keys_that_collide)
{
    struct kiln_map map = {0};
    int values[200];
    for (uint8_t i = 0; i < 200; i++)
        cr_assert(kiln_map_put(&map, (struct kiln_key){{i}}, &values[0]) &&
                  kiln_map_put(&map, (struct kiln_key){{i}}, &values[i]));
    cr_expect_eq(map.count, 200);
    for (uint8_t i = 0; i < 200; i++)
        cr_expect_eq(kiln_map_get(&map, (struct kiln_key){{i}}), &values[i]);
    cr_expect_null(kiln_map_get(&map, (struct kiln_key){{200}}));
    kiln_map_release(&map);
}

Test(containers, names_are_tidied)
{
    char cases[][2][16] = {{"./a//b/./c", "a/b/c"}, {"a/b/../../c", "c"}, {"a/../../c", "../c"},
                           {"../../a/..", "../.."}, {"/a/", "a"},         {".../..a", ".../..a"}};
    for (size_t i = 0; i < KILN_COUNT(cases); i++) {
        kiln_name_tidy(cases[i][0]);
        cr_expect_str_eq(cases[i][0], cases[i][1]);
    }
}
