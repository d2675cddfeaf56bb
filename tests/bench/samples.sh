# shellcheck shell=bash
# A benchmark's samples: the file NAME.samples has a line for each run, and a column for each measure.

# timed NAME COMMAND...: adds its seconds.
timed() {
    local start=$EPOCHREALTIME
    "${@:2}"
    awk "BEGIN { print $EPOCHREALTIME - $start }" >>"$1.samples"
}

# spread NAME COLUMN: "median (least .. most)".
spread() {
    cut -d ' ' -f "$2" "$1.samples" | sort -g |
        awk '{ v[NR] = $1 } END { printf "%.5g (%.5g .. %.5g)", v[int((NR + 1) / 2)], v[1], v[NR] }'
}

median() {
    spread "$@" | cut -d ' ' -f 1
}

# ratio NAME OTHER COLUMN: of the medians.
ratio() {
    awk "BEGIN { printf \"%.3g\", $(median "$1" "$3") / $(median "$2" "$3") }"
}
