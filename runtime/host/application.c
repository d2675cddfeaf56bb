#include "runtime/host/application.h"

#include "cache/arena.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/auxv.h>
#include <unistd.h>

/*
 * A name is stored, and travels in recordings and bundles, while arguments may hold secrets. These
 * mark a word as a setting, an address or code.
 */
#define NOT_IN_A_NAME "=:@;\"'(?"

enum {
    MOST_READ = 16 << 10 /* a class path can be long */
};

/* A language whose programs need not be files, so that only its options tell which word is one. */
struct language {
    const char *command;      /* which a version may follow */
    const char *with_a_value; /* the options that take the next word */
    const char *flags;        /* the letters that may share a dash with -c or -m, if it has those */
};

static const struct language languages[] = {
    {"python", " -W -X ", "bBdEhiIOPqsSuvVx"},
    {"pypy", " -W -X --jit ", "bBdEhiIOPqsSuvVx"},
    {"java",
     " -cp -classpath --class-path -p --module-path --add-modules --add-opens "
     "--add-exports ",
     NULL},
};

/* Wine shows a program by its path in Windows. */
static const char *last_part(const char *path, size_t length)
{
    while (length && path[length - 1] != '/' && path[length - 1] != '\\')
        length--;
    return path + length;
}

static const struct language *language_of(const char *command)
{
    for (size_t i = 0; i < KILN_COUNT(languages); i++) {
        const size_t length = strlen(languages[i].command);
        if (!strncmp(command, languages[i].command, length) &&
            !command[length + strspn(command + length, "0123456789.")])
            return &languages[i];
    }
    return NULL;
}

static bool is_listed(const char *word, const char *list)
{
    const size_t length = strlen(word);
    for (const char *at = list; length && (at = strstr(at + 1, word));)
        if (at[-1] == ' ' && at[length] == ' ')
            return true;
    return false;
}

static bool is_program_file(const char *word)
{
    const char *suffix = strrchr(word, '.');
    return suffix && is_listed(suffix, " .py .pyc .pyz .jar .exe .EXE .dll .js .mjs .jl .lua .pl "
                                       ".rb .R .php .tcl ");
}

static const char *next_word(const char *word, const char *end)
{
    word += strlen(word) + 1;
    return word < end ? word : NULL;
}

static const char *operand_in(const struct language *language, const char *word, const char *end)
{
    while (word && (word = next_word(word, end)) && *word == '-') {
        const char *letter = language->flags ? word + 1 + strspn(word + 1, language->flags) : "";
        if (!word[1] || *letter == 'c') /* the program is the input, or text in the command */
            return NULL;
        if (*letter == 'm')
            return letter[1] ? letter + 1 : next_word(word, end);
        if (is_listed(word, language->with_a_value))
            word = next_word(word, end);
    }
    return word;
}

/* Any command's first operand, if that is a program. Linux puts a #! script there too. */
static const char *program_operand(const char *word, const char *end, const char *executed)
{
    while ((word = next_word(word, end)) && *word == '-')
        ;
    return word && (is_program_file(word) || (executed && !strcmp(word, executed))) ? word : NULL;
}

static struct kiln_application named_after(const char *path, size_t length)
{
    while (length && path[length - 1] == '/')
        length--;
    const char *name = last_part(path, length);
    length -= (size_t)(name - path);
    struct kiln_application out = {""};
    if (length >= sizeof out.name)
        for (length = sizeof out.name - 1; length && (name[length] & 0xc0) == 0x80;)
            length--;
    for (size_t i = 0; i < length; i++)
        out.name[i] = (char)((unsigned char)name[i] < ' ' || name[i] == 0x7f ? '?' : name[i]);
    return length ? out : (struct kiln_application){"unknown"};
}

/*
 * The length of the command in the first word. A program that has set its title has its arguments
 * there too, so a space ends the command unless the word is known to be a path.
 */
static size_t command_length(const char *first, const char *executed)
{
    const size_t length = strlen(first), known = executed ? strlen(executed) : 0;
    if (known && known >= length && !strcmp(executed + known - length, first))
        return length;
    if (known && !strncmp(first, executed, known) && first[known] == ' ')
        return known;
    if (length > 2 && first[1] == ':' && first[2] == '\\' && is_program_file(first)) /* Wine */
        return length;
    return strcspn(first, " " NOT_IN_A_NAME);
}

static bool is_a_name(const char *operand)
{
    return *operand && !strstr(operand, "://") &&
           !strpbrk(last_part(operand, strlen(operand)), NOT_IN_A_NAME);
}

struct kiln_application kiln_application_of(struct kiln_bytes words, const char *executed)
{
    const char *first = (const char *)words.data, *end = first + words.size;
    const struct kiln_application command = named_after(first, command_length(first, executed));
    const struct language *language = language_of(command.name);
    const char *operand = language                        ? operand_in(language, first, end)
                          : is_program_file(command.name) ? NULL
                                                          : program_operand(first, end, executed);
    return operand && is_a_name(operand) ? named_after(operand, strlen(operand)) : command;
}

static struct kiln_application own;

static void find_own(void)
{
    static char words[MOST_READ + 1];
    const int saved = errno, fd = open("/proc/self/cmdline", O_RDONLY | O_CLOEXEC);
    const ssize_t size = fd < 0 ? 0 : read(fd, words, MOST_READ);
    if (fd >= 0)
        close(fd);
    own = kiln_application_of(size > 0 ? (struct kiln_bytes){(const uint8_t *)words, (size_t)size}
                                       : kiln_text_bytes(program_invocation_name),
                              /* NOLINTNEXTLINE(performance-no-int-to-ptr): it is an address */
                              (const char *)getauxval(AT_EXECFN));
    errno = saved;
}

const char *kiln_application_name(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_own);
    return own.name;
}
