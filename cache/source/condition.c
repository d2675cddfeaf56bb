#include "cache/source/condition.h"

#include "cache/source/expand.h"
#include "cache/source/scan.h"

#include <errno.h>
#include <stdlib.h>

enum {
    MOST_NESTED = 64
};

struct value {
    int64_t number;
    bool known;
};

struct evaluator {
    struct kiln_expander base;
    enum kiln_view view;
    const struct kiln_pp_token *at, *end;
    unsigned depth;
    bool has_unsigned, has_negative; /* together they would take C's conversions */
    bool reads_line;
    bool lost; /* nothing can be said of the whole */
};

static const struct value unknown = {0, false};

static struct value known(int64_t number)
{
    return (struct value){number, true};
}

static bool is_in(const char *list, const char *name)
{
    const size_t length = strlen(name);
    for (const char *at = list; (at = strstr(at, name)); at++)
        if (at[-1] == ' ' && at[length] == ' ')
            return true;
    return false;
}

/* Whether a driver defines a macro on which the program has been silent. */
static enum kiln_truth driver_defines(const struct evaluator *evaluator, const char *name)
{
    if (is_in(" __OPENCL_VERSION__ __FILE__ __LINE__ __has_include __has_include_next ", name))
        return KILN_YES;
    if (!strcmp(name, "__cplusplus") && !strstr(evaluator->base.branches->options, "++"))
        return KILN_NO;
    if (evaluator->view != KILN_VIEW_PRESUMED)
        return KILN_MAYBE;
    /* Headers that are shared with other languages ask for these. */
    if (is_in(" __CUDACC__ __CUDA_ARCH__ __HIPCC__ __METAL_MACOS__ __METAL_VERSION__ ", name))
        return KILN_NO;
    const bool reserved = !strncmp(name, "__", 2) || !strncmp(name, "cl_", 3) ||
                          !strncmp(name, "CL_", 3) || !strncmp(name, "CLK_", 4);
    return reserved ? KILN_MAYBE : KILN_NO;
}

static enum kiln_truth is_defined(struct evaluator *evaluator, const char *name)
{
    struct kiln_branches *branches = evaluator->base.branches;
    struct kiln_macro *macro = kiln_branches_macro(branches, name);
    if (!macro || !*macro->name)
        return KILN_MAYBE;
    struct kiln_definitions definitions;
    kiln_branches_definitions(&definitions, branches, macro, evaluator->view);
    enum kiln_truth truth = KILN_MAYBE;
    for (size_t i = 0; i < definitions.count; i++) {
        const enum kiln_definition_kind kind = definitions.items[i]->kind;
        const enum kiln_truth one = kind == KILN_UNSEEN    ? driver_defines(evaluator, macro->name)
                                    : kind == KILN_UNKNOWN ? KILN_MAYBE
                                    : kind == KILN_UNDEFINED ? KILN_NO
                                                             : KILN_YES;
        truth = !i || one == truth ? one : KILN_MAYBE;
    }
    return truth;
}

/* A macro of the driver's is taken for one operand. One of the program's might be any tokens. */
static const struct kiln_definition *choose(struct kiln_expander *self, struct kiln_macro *macro)
{
    struct evaluator *evaluator = (struct evaluator *)self;
    struct kiln_definitions definitions;
    kiln_branches_definitions(&definitions, self->branches, macro, evaluator->view);
    evaluator->reads_line |= !strcmp(macro->name, "__LINE__");
    for (size_t i = 0; i < definitions.count; i++) {
        const struct kiln_definition *definition = definitions.items[i];
        if (definition->kind == KILN_DEFINED && definitions.count == 1)
            return definition;
        /* In an argument it may go on to be pasted, and then its value matters. */
        if (definition->kind == KILN_UNDEFINED ||
            (definition->kind == KILN_UNSEEN &&
             (self->depth == 1 || driver_defines(evaluator, macro->name) == KILN_NO)))
            continue;
        self->result = KILN_UNPROVEN;
        evaluator->reads_line |= definition->text && strstr(definition->text, "__LINE__");
    }
    return NULL;
}

static bool accept(struct evaluator *evaluator, const char *text)
{
    const bool found = evaluator->at < evaluator->end && kiln_pp_token_is(evaluator->at, text);
    evaluator->at += found;
    return found;
}

static struct value of_truth(enum kiln_truth truth)
{
    return truth == KILN_MAYBE ? unknown : known(truth == KILN_YES);
}

static struct value number(struct evaluator *evaluator, const struct kiln_pp_token *token)
{
    char *rest;
    errno = 0;
    const long long value = strtoll(token->text, &rest, 0);
    const size_t suffix = (size_t)(token->text + token->length - rest);
    if (errno || rest == token->text || strspn(rest, "uUlL") < suffix)
        return unknown;
    evaluator->has_unsigned |= suffix > strspn(rest, "lL");
    return known(value);
}

static struct value name(struct evaluator *evaluator, const struct kiln_pp_token *token)
{
    if (kiln_pp_token_is(token, "defined")) {
        const bool bracketed = accept(evaluator, "(");
        evaluator->lost |= evaluator->at == evaluator->end;
        if (evaluator->lost)
            return unknown;
        const enum kiln_truth truth = is_defined(evaluator, evaluator->at++->text);
        evaluator->lost |= bracketed && !accept(evaluator, ")");
        return of_truth(truth);
    }
    const bool called = accept(evaluator, "(");
    for (size_t open = called; open && evaluator->at < evaluator->end; evaluator->at++) {
        open += kiln_pp_token_is(evaluator->at, "(");
        open -= kiln_pp_token_is(evaluator->at, ")");
    }
    const bool zero = !called && !kiln_pp_token_is(token, "true") &&
                      is_defined(evaluator, token->text) == KILN_NO;
    return zero ? known(0) : unknown;
}

static struct value conditional(struct evaluator *evaluator);

static struct value unary(struct evaluator *evaluator)
{
    evaluator->lost |= evaluator->at == evaluator->end || evaluator->depth == MOST_NESTED;
    if (evaluator->lost)
        return unknown;
    const struct kiln_pp_token *token = evaluator->at++;
    if (kiln_pp_token_is_name(token))
        return name(evaluator, token);
    if (token->length > 1 || !strchr("(!~+-", *token->text)) {
        evaluator->lost |= !strchr("0123456789'", *token->text);
        return number(evaluator, token);
    }
    evaluator->depth++;
    struct value value = *token->text == '(' ? conditional(evaluator) : unary(evaluator);
    evaluator->depth--;
    if (*token->text == '(')
        evaluator->lost |= !accept(evaluator, ")");
    else if (*token->text == '!')
        value.number = !value.number;
    else if (*token->text == '~')
        value.number = ~value.number;
    else if (*token->text == '-')
        value.known &= !__builtin_sub_overflow(0, value.number, &value.number);
    evaluator->has_negative |= value.number < 0;
    return value;
}

static struct value arithmetic(const char *symbol, int64_t a, int64_t b)
{
    int64_t result;
    switch (*symbol) {
    case '+':
        return __builtin_add_overflow(a, b, &result) ? unknown : known(result);
    case '-':
        return __builtin_sub_overflow(a, b, &result) ? unknown : known(result);
    case '*':
        return __builtin_mul_overflow(a, b, &result) ? unknown : known(result);
    case '/':
        return b > 0 ? known(a / b) : unknown;
    case '%':
        return b > 0 ? known(a % b) : unknown;
    case '&':
        return known(a & b);
    case '|':
        return known(a | b);
    case '^':
        return known(a ^ b);
    case '=':
        return known(a == b);
    case '!':
        return known(a != b);
    default:
        break;
    }
    const bool left = *symbol == '<';
    if (symbol[1] != *symbol)
        return known((left ? a < b : a > b) || (symbol[1] == '=' && a == b));
    if (a < 0 || b < 0 || b > 62 || (left && a > INT64_MAX >> b))
        return unknown;
    return known(left ? a << b : a >> b);
}

static struct value combine(const char *symbol, struct value a, struct value b)
{
    if (strcmp(symbol, "&&") && strcmp(symbol, "||"))
        return a.known && b.known ? arithmetic(symbol, a.number, b.number) : unknown;
    const bool decisive = *symbol == '|';
    if ((a.known && (a.number != 0) == decisive) || (b.known && (b.number != 0) == decisive))
        return known(decisive);
    return a.known && b.known ? known(!decisive) : unknown;
}

static struct value binary(struct evaluator *evaluator, int weakest)
{
    static const struct {
        char text[3];
        int8_t strength;
    } operators[] = {{"||", 1}, {"&&", 2}, {"|", 3}, {"^", 4},  {"&", 5},  {"==", 6},
                     {"!=", 6}, {"<", 7},  {">", 7}, {"<=", 7}, {">=", 7}, {"<<", 8},
                     {">>", 8}, {"+", 9},  {"-", 9}, {"*", 10}, {"/", 10}, {"%", 10}};
    struct value value = unary(evaluator);
    for (size_t i = 0; !evaluator->lost && i < KILN_COUNT(operators);) {
        if (operators[i].strength < weakest || !accept(evaluator, operators[i].text)) {
            i++;
            continue;
        }
        value = combine(operators[i].text, value, binary(evaluator, operators[i].strength + 1));
        evaluator->has_negative |= value.number < 0;
        i = 0;
    }
    return value;
}

static struct value conditional(struct evaluator *evaluator)
{
    const struct value test = binary(evaluator, 1);
    if (evaluator->lost || !accept(evaluator, "?"))
        return test;
    evaluator->depth++;
    const struct value first = conditional(evaluator);
    evaluator->lost |= !accept(evaluator, ":");
    const struct value second = conditional(evaluator);
    evaluator->depth--;
    /* An operand that is not known may be unsigned, and would make the other so. */
    evaluator->has_unsigned |= !first.known || !second.known;
    return !test.known ? unknown : test.number ? first : second;
}

static enum kiln_truth evaluate(struct evaluator *evaluator, const char *expression)
{
    const struct kiln_pp_tokens tokens = kiln_expand(&evaluator->base, expression);
    if (evaluator->base.result != KILN_EXPANDED || !tokens.count)
        return KILN_MAYBE;
    evaluator->at = tokens.items;
    evaluator->end = tokens.items + tokens.count;
    const struct value value = conditional(evaluator);
    if (!value.known || evaluator->lost || evaluator->at != evaluator->end ||
        (evaluator->has_unsigned && evaluator->has_negative))
        return KILN_MAYBE;
    return value.number ? KILN_YES : KILN_NO;
}

enum kiln_truth kiln_condition_truth(struct kiln_branches *branches, const char *directive,
                                     enum kiln_view view, bool *reads_line)
{
    struct kiln_arena arena = {0};
    struct evaluator evaluator = {{branches, &arena, choose, .in_condition = true}, .view = view};
    const bool is_elif = *directive == 'e';
    const char *test = directive + (is_elif ? 2 : 0), *operand;
    enum kiln_truth truth = KILN_MAYBE;
    if ((operand = kiln_directive_operand(test, "ifdef")))
        truth = is_defined(&evaluator, operand);
    else if ((operand = kiln_directive_operand(test, "ifndef")))
        truth = KILN_YES - is_defined(&evaluator, operand);
    /* Older compilers pass over #elifdef in a skipped branch. */
    if (operand && is_elif && truth == KILN_YES)
        truth = KILN_MAYBE;
    if ((operand = kiln_directive_operand(test, "if")))
        truth = evaluate(&evaluator, operand);
    *reads_line |= evaluator.reads_line;
    kiln_arena_release(&arena);
    return truth;
}

enum kiln_truth kiln_condition_defined(struct kiln_branches *branches, const char *name,
                                       enum kiln_view view)
{
    return is_defined(&(struct evaluator){{.branches = branches}, .view = view}, name);
}
