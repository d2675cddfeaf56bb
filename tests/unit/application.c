#include "runtime/host/application.h"

#include "cache/arena.h"

#include <criterion/criterion.h>

/* Words have a bar between them. */
static struct kiln_application name_of(const char *command, const char *executed)
{
    char words[256] = "";
    for (size_t i = 0; command[i]; i++)
        words[i] = (char)(command[i] == '|' ? 0 : command[i]);
    return kiln_application_of((struct kiln_bytes){(const uint8_t *)words, strlen(command) + 1},
                               executed);
}

/* Each case is a command, its name, and the path that was executed. */
static void expect_names(const char *const (*cases)[3], size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const struct kiln_application found = name_of(cases[i][0], cases[i][2]);
        cr_expect_str_eq(found.name, cases[i][1], "%s gives %s", cases[i][0], found.name);
    }
}

Test(application, holds_no_argument_that_may_be_a_secret)
{
    static const char *const cases[][3] = {
        {"python3|-uc|key=1;import p", "python3"},
        {"python3|-cprint(1)|secret", "python3"},
        {"python3|-mtool|--token|secret", "tool"},
        {"python3|-um|tool|secret", "tool"},
        {"python3|-Wmodule|tool.py", "tool.py"},
        {"java|--add-reads|a=secret|Main", "java"},
        {"worker -p secret", "worker", "/usr/bin/worker"},
        {"worker: amqp://me:secret@queue/jobs.py", "worker"},
        {"/opt/my apps/browser --key=secret", "browser", "/opt/my apps/browser"},
        {"my viewer|secret", "my viewer", "/usr/bin/my viewer"},
        {"player|-i|rtsp://me:secret@camera.pl", "player"},
        {"player|-i|https://host/secret.php", "player"},
        {"player|-i|secret.ts", "player"},
        {"wine|C:\\Games\\game.exe", "game.exe"},
    };
    expect_names(cases, KILN_COUNT(cases));
}

Test(application, is_the_command_or_the_program_that_it_runs)
{
    static const char *const cases[][3] = {
        {"/usr/bin/viewer|photo.raw", "viewer"},
        {"cracker|-m|fast|list.py", "cracker"},
        {"/usr/bin/python3.11|-u|-W|ignore|/home/a b/train.py|data.py", "train.py"},
        {"python|-m|nets.train|-v", "nets.train"},
        {"python3|/opt/bin/tool", "tool"},
        {"python3|project/", "project"},
        {"python3|-c|import this", "python3"},
        {"python3|-|data", "python3"},
        {"python3|-W", "python3"},
        {"pythonic|photo.raw", "pythonic"},
        {"java|-Xmx1g|-cp|a.jar:b.jar|org.example.Main|x", "org.example.Main"},
        {"java|-jar|lib/app.jar", "app.jar"},
        {"anylang|--quiet|solve.jl", "solve.jl"},
        {"/usr/bin/anylang|-w|./tool|x", "tool", "./tool"},
        {"C:\\Program Files\\Game\\game.exe|plugin.dll", "game.exe"},
        {"/opt/browser --type=gpu --log=/tmp/1", "browser"},
        {"./two\nlines\x1b", "two?lines?"},
        {"", "unknown"},
        {"0123456789012345678901234567890123456789012345678901234567890léger",
         "0123456789012345678901234567890123456789012345678901234567890l"},
    };
    expect_names(cases, KILN_COUNT(cases));
}
