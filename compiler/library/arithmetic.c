#include "compiler/library/arithmetic.h"

#include <ctype.h>
#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#define MALFORMED "it is not made of whole numbers, + - * / % and parentheses"
#define OVERFLOWS "it does not fit in 64 bits"

enum {
    MAX_DEPTH = 32
};

struct parser {
    const char *at;
    unsigned depth;
    const char *problem; /* the first */
};

static int64_t fail(struct parser *parser, const char *problem)
{
    if (!parser->problem)
        parser->problem = problem;
    return 0;
}

/* Takes the next character if it is one of these, and returns it; or else 0. */
static char take(struct parser *parser, const char *characters)
{
    parser->at += strspn(parser->at, " \t");
    if (parser->problem || !*parser->at || !strchr(characters, *parser->at))
        return 0;
    return *parser->at++;
}

static int64_t read_sum(struct parser *parser);

static int64_t read_operand(struct parser *parser)
{
    if (take(parser, "(")) {
        if (++parser->depth > MAX_DEPTH)
            return fail(parser, "its parentheses are past the limit of 32 deep");
        const int64_t value = read_sum(parser);
        parser->depth--;
        return take(parser, ")") ? value : fail(parser, MALFORMED);
    }
    if (!isdigit((unsigned char)*parser->at))
        return fail(parser, MALFORMED);
    char *end;
    errno = 0;
    const int64_t value = strtoll(parser->at, &end, 0);
    parser->at = end + strspn(end, "uUlL");
    return errno ? fail(parser, OVERFLOWS) : value;
}

static int64_t read_product(struct parser *parser)
{
    int64_t value = read_operand(parser);
    for (char sign; (sign = take(parser, "*/%"));) {
        const int64_t operand = read_operand(parser);
        if (sign != '*' && !operand)
            return fail(parser, "it divides by zero");
        if (sign == '*' ? __builtin_mul_overflow(value, operand, &value)
                        : value == INT64_MIN && operand == -1)
            return fail(parser, OVERFLOWS);
        if (sign != '*')
            value = sign == '/' ? value / operand : value % operand;
    }
    return value;
}

static int64_t read_sum(struct parser *parser)
{
    int64_t value = read_product(parser);
    for (char sign; (sign = take(parser, "+-"));) {
        const int64_t operand = read_product(parser);
        if (sign == '+' ? __builtin_add_overflow(value, operand, &value)
                        : __builtin_sub_overflow(value, operand, &value))
            return fail(parser, OVERFLOWS);
    }
    return value;
}

const char *arithmetic_evaluate(int64_t *out, const char *text)
{
    struct parser parser = {.at = text};
    *out = read_sum(&parser);
    return parser.problem ? parser.problem : *parser.at ? MALFORMED : NULL;
}
