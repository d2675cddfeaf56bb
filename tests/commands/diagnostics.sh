# shellcheck shell=bash
# Warnings and errors, shown as a compiler shows them.

# A program with a warning in a nested header outside its library, and one in its own file.
library() {
    unoptimised_pocl
    mkdir -p 'my lib' thïrd
    printf '#pragma once\nint same(int a) { a == 1; return a; }\n' >thïrd/deep.h
    printf '\xef\xbb\xbf// near\r\n\r\n#include <deep.h>\r\n' >'my lib/near.h'
    printf '\n#include "near.h"\nkernel void k(global int *o) {\n\to[0] = same(o[1]) %% 0;\n}\n' >'my lib/k.cl'
}

# messages: the lines of `err` that have a place, less what drivers word differently.
messages() {
    grep -E '^In file included|^[^ ].*:[0-9]+:[0-9]+: (warning|error): ' err | sed 's/\(warning\|error\): .*/\1/'
}

# warns_on BUILD-OPTION...: the places are the user's, whether the entry is built or reused.
warns_on() {
    library
    for state in '1 built' '1 reused'; do
        expect 0 kiln build 'my lib' -Ithïrd -o a.kiln "$@"
        has out "$state"
        equal "$(messages)" 'In file included from my lib/k.cl:2:
In file included from my lib/near.h:3:
thïrd/deep.h:2:21: warning
my lib/k.cl:4:20: warning'
        has err $'    4 | \to[0] = same(o[1]) % 0;'
        has err $'      | \t                  ^'
    done
}

test_pocl_warns() {
    warns_on
}

test_rusticl_warns_although_its_log_is_empty() {
    use_drivers rusticl
    warns_on --level 0
    expect 1 kiln check 'my lib' -Ithïrd -Werror
    has err 'my lib/k.cl:4:20: error: remainder by zero is undefined [-Werror,-Wdivision-by-zero]'
    expect 0 kiln build a.kiln -o bare.kiln --no-source --level 0
    has a.kiln 'remainder by zero'
    lacks bare.kiln 'remainder by zero'
}

test_oclgrind_warns_although_it_ignores_markers() {
    local runtime=(/usr/lib/oclgrind/liboclgrind-rt-icd.so)
    [[ -e ${runtime[0]} ]] || skip 'no Oclgrind is installed'
    use_drivers
    echo "${runtime[0]}" >"$OCL_ICD_VENDORS/oclgrind.icd"
    warns_on
    printf '\n\n' >two.h
    printf '#include "two.h"\nint f(void) { return nowhere; }\n' >f.cl
    echo "programs: [{name: both, link: ['my lib/k.cl', f.cl]}]" >link.yaml
    expect 1 kiln build link.yaml -Ithïrd -o b.kiln
    has err 'f.cl:2:22: error: '
}

test_ocloc_warns() {
    command -v ocloc >/dev/null || skip 'no ocloc is installed'
    warns_on --target intel:tgllp
}

test_a_reused_entry_has_todays_paths() {
    library
    expect 0 kiln build 'my lib' -I thïrd -o a.kiln
    cp a.kiln first.kiln
    expect 0 env -C 'my lib' kiln build k.cl -I "$WORK/thïrd" -o ../a.kiln
    has out '1 reused'
    equal "$(messages | tail -n 2)" "$WORK/thïrd/deep.h:2:21: warning"$'\nk.cl:4:20: warning'
    cmp a.kiln first.kiln
    expect 0 kiln build a.kiln -o b.kiln
    has err 'a.kiln(k.cl):4:20: warning: '

    # The variant keeps its key, but the stored log would name a file that has gone.
    mv 'my lib/k.cl' 'my lib/new.cl'
    expect 0 kiln build 'my lib' -I thïrd -o a.kiln
    has err 'my lib/new.cl:4:20: warning: '
    lacks err k.cl:
}

test_a_flattened_file_is_named_with_its_own_lines() {
    library
    expect 0 kiln build 'my lib' -I thïrd -o a.kiln -w
    expect 0 kiln extract a.kiln -o flat
    expect 0 kiln build flat -o a.kiln
    has err "flat/k.cl:$(grep -n '% 0' flat/k.cl | cut -d: -f1):20: warning: "
    printf '\nkernel void k(global int *o) { *o = 1 / 0; }\n' >plain.cl
    echo 'programs: [{source: plain.cl, flattened: true}]' >plain.yaml
    expect 0 kiln build plain.yaml -o b.kiln --level 0
    equal "$(messages)" 'plain.cl:2:39: warning'
    has b.kiln 'warning: <source>:2:39' # and not the path of PoCL's temporary copy
}

test_werror_and_w_change_no_binary() {
    library
    expect 0 kiln build 'my lib' -I thïrd -o a.kiln -w -Werror -q
    equal "$(cat err)" ''
    cp a.kiln first.kiln
    expect 0 kiln build 'my lib' -I thïrd -o a.kiln -q
    has err 'k.cl:4:20: warning: '
    expect 1 kiln build 'my lib' -I thïrd -o a.kiln -Werror --json
    has err 'my lib/k.cl:4:20: error: remainder by zero is undefined [-Werror]'
    jq -e '[.written, .reused, .failed, (.errors | length), [.diagnostics[].severity]] ==
        [false, 0, 1, 1, ["error", "error"]]' out
    cmp a.kiln first.kiln

    echo 'kernel void k(global int *o) { *o = 1; }' >clean.cl
    expect 0 kiln build clean.cl -o clean.kiln -Werror -cl-mad-enable
    expect 0 kiln build clean.cl -o clean.kiln --options -cl-mad-enable
    has out '1 reused'
    expect 2 kiln build clean.cl -o clean.kiln -Wall
    has err 'write --options=-Wall'
}

test_no_source_stores_no_warning_and_hides_none() {
    library
    expect 0 kiln build 'my lib' -I thïrd -o a.kiln --no-source --level 0
    has err 'k.cl:4:20: warning: '
    lacks a.kiln 'remainder by zero'
    cp a.kiln first.kiln
    expect 0 kiln build 'my lib' -I thïrd -o a.kiln --no-source --level 0 -w
    has out '1 reused'
    cmp a.kiln first.kiln
    expect 1 kiln build 'my lib' -I thïrd -o a.kiln --no-source -Werror
}

test_programs_that_preprocess_alike_have_their_own_warnings_on_pocl() {
    unoptimised_pocl
    local kernel='kernel void k(global int *o) { *o == 1; }'
    printf '%s\n' "$kernel" >a.cl
    printf '// one\n\n%s\n#warning mine\n' "$kernel" >b.cl
    for command in check 'build -o a.kiln'; do
        # shellcheck disable=SC2086 # it is several words
        expect 0 kiln $command . -j1 --json
        equal "$(jq -c '[.diagnostics[] | [.programs[], .line]] | sort' out)" '[["a.cl",1],["b.cl",3],["b.cl",4]]'
    done
}

test_code_that_leaves_a_system_header_gets_its_warnings() {
    unoptimised_pocl
    local function='int same(int a) { a == 1; return a; }' kernel='kernel void k(global int *o) { *o = same(1); }'
    printf '%s\n' '#pragma clang system_header' "$function" >h.h
    printf '%s\n' '#include "h.h"' "$kernel" >k.cl
    expect 0 kiln build k.cl -o a.kiln -Werror
    printf '%s\n' '#pragma clang system_header' >h.h
    printf '%s\n' '#include "h.h"' "$function" "$kernel" >k.cl
    expect 1 kiln build k.cl -o a.kiln -Werror
    has err 'k.cl:2:21: error: '
}

test_a_variant_that_is_left_out_for_a_named_target_has_its_messages() {
    command -v ocloc >/dev/null || skip 'no ocloc is installed'
    printf '#ifdef cl_khr_subgroups\n#endif\nkernel void k(global int *o) { *o = 1 / 0; }\n' >warns.cl
    sed 's|1 / 0|nowhere|' warns.cl >fails.cl
    expect 0 kiln build . -o a.kiln --target intel:tgllp
    has out '2 left out'
    has err 'warns.cl:3:39: warning: division by zero'
    has err "fails.cl:3:37: warning: use of undeclared identifier 'nowhere'"
    has err 'another meaning; and here it does not compile'
    expect 1 kiln build . -o a.kiln --target intel:tgllp -Werror
    has out '0 built, 2 failed'
}

# With a search from the top of the file for each message, this takes ten seconds.
test_a_warning_on_each_line_takes_no_quadratic_time() {
    unoptimised_pocl
    { seq -f '#warning number %g' 40000 && echo 'kernel void k(void) {}'; } >k.cl
    expect 0 kiln build k.cl -o a.kiln -w
    under_sanitizer || ulimit -t 4
    expect 0 kiln build k.cl -o a.kiln
    equal "$(tail -n 3 err | head -n 2)" $'k.cl:40000:2: warning: number 40000\n40000 | #warning number 40000'
}

test_what_variants_share_is_shown_once() {
    unoptimised_pocl
    printf '#warning all\n#if N == 3\n#warning three\n#endif\n#error stop\n' >h.h
    printf '#include "h.h"\n' >k.cl
    echo 'programs: [{source: k.cl, matrix: {N: [1, 2, 3, 4]}}]' >kiln.yaml
    expect 1 kiln build kiln.yaml -o a.kiln -q -j1
    mv err serial
    expect 1 kiln build kiln.yaml -o a.kiln -q -j2 --json
    diff serial err
    equal "$(grep -c 'h.h:1:2: warning: all' err) $(grep -c 'does not compile' err)" '1 1'
    has err '= in k.cl [-DN=1] and 3 more variants'
    has err '= in k.cl [-DN=3]'
    jq -e '(.errors | length) == 4 and .warnings == [] and (.diagnostics | length) == 3' out
    jq -e '.diagnostics[2] | del(.targets) == {file: "h.h", line: 3, column: 2, severity: "warning",
        message: "three", option: null, included_from: [{file: "k.cl", line: 1}], notes: [],
        programs: ["k.cl"], variants: [{program: "k.cl", options: "-DN=3"}]}' out
    jq -e '.diagnostics[2].targets[0].target == .targets[0].key' out
}

test_a_header_that_is_included_twice_names_both_places() {
    printf 'void NAME(void) { nowhere; }\n' >body.h
    printf '#define NAME a\n#include "body.h"\n#undef NAME\n#define NAME b\n#include "body.h"\n' >k.cl
    expect 1 kiln build k.cl -o a.kiln
    equal "$(messages)" $'In file included from k.cl:2:\nbody.h:1:19: error'
    has err 'k.cl:5: note: the header is also included from here'
}

test_a_missing_header_is_named_with_its_place() {
    mkdir src
    printf '\n#  include <gone.h>\n' >src/h.h
    printf '\n#include "h.h"\n#ifdef WHOLE\n#include <opencl-c.h>\n#endif\n' >src/k.cl
    expect 0 kiln build src -o a.kiln --source-only
    equal "$(messages)" $'In file included from src/k.cl:2:\nsrc/h.h:2:12: warning'
    has err 'gone.h: include file not found'
    expect 1 kiln build src -o a.kiln --source-only -Werror
    expect 1 kiln build src -o a.kiln
    has err 'src/h.h:2:12: error: gone.h: include file not found'
    has err '    2 | #  include <gone.h>'
}

test_what_is_not_understood_of_a_failure_is_shown_as_it_is() {
    printf 'int g(int);\nkernel void k(global int *o) { *o = g(1); }\n' >k.cl
    expect 1 kiln build k.cl -o a.kiln
    has err 'Cannot find symbol g'
}

test_other_errors_have_paths_that_open_too() {
    mkdir src
    printf '\n#import "h.h"\n' >src/k.cl
    expect 1 kiln build src -o a.kiln --source-only
    has err ' src/k.cl:2: #import'
    printf '\nkernel void k(global int *o) { *o = nowhere; }\n' >src/k.cl
    echo 'programs: [{source: k.cl, launches: [{kernel: k, global: [8], args: [{buffer: int, count: 8}]}]}]' >src/kiln.yaml
    expect 1 kiln tune src -o a.tuning
    has err 'src/k.cl:2:37: error: '
}
