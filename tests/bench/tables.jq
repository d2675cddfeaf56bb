# From the results of tests/bench/run to Markdown: an object with a table for each name.
include "figures";

def labels: {source: "cold", warm: "warm", "plain-warm": "saved binaries",
             kiln: "**Kiln**", preload: "Kiln, preloaded", "warm-boot": "warm",
             "plain-warm-boot": "saved binaries", "kiln-boot": "**Kiln**", cold: "cold",
             "read-only": "read-only home", "kiln-read-only": "**Kiln**, read-only home"};
def of($workload): map(select(.workload == $workload)) | in_order[];
def ranged: "\(.median | duration) (\(.least | duration) to \(.most | duration))" |
    gsub("(?<a>\\([\\d.,]+) (?<unit>m?s) to (?<b>[\\d.,]+) \\k<unit>\\)"; "\(.a) to \(.b))");
def over($side; $other; $span): .results[$side][$span].median / .results[$other][$span].median;

# The rows are arrays, whose first `$naming` cells say what they are about. A table with none is null.
def table($heads; $naming; rows): [rows] | if length == 0 then null else {$heads, $naming, rows: .} end;
def table($heads; rows): table($heads; 1; rows);

def markdown: [.heads, (.heads | map("---"))] + .rows | map("| \(join(" | ")) |") | join("\n");

# Rows by what they are about. One whose first cell is empty belongs to the row above.
def subjects($naming):
    reduce .[] as $row ([];
        if $row[0] == "" then .[length - 1].rows += [$row]
        else . + [{name: $row[:$naming], rows: [$row]}] end);

# From a table's Markdown to that table with the rows of `$new` in the place of their like.
def updated($new):
    [splits("\n") | select(startswith("|")) | .[2:-2] | split(" | ")] as $lines |
    ($new.rows | subjects($new.naming)) as $fresh |
    (if $lines[0] == $new.heads then $lines[2:] else [] end | subjects($new.naming)) as $old |
    $new + {rows: [($old[] | .name as $name | first($fresh[] | select(.name == $name)) // .),
                   ($fresh[] | select(.name | IN($old[].name) | not))] |
                  sort_by(.name[0] != "PoCL") | map(.rows[])};

# The first cell names the driver, on the first of its rows.
def sides($names; cells):
    . as $result | [$names[] | select($result.results[.])] | to_entries[] | .key as $row | .value |
    [(if $row == 0 then $result | driver else "" end), labels[.]] + ({side: ., $result} | cells);

def startup($workload):
    table(["driver", "side", "start-up", "ratio", "whole process", "ratio"];
        of($workload) | sides(["source", "warm", "plain-warm", "kiln", "preload", "kiln-read-only"];
            .result.results[.side] |
            [(.startup_seconds | ranged), (.ratio | times),
             (.process_seconds.median | duration), (.process_ratio | times)]));

def boot:
    table(["driver", "side", "whole process", "ratio", "read from the disk"];
        of("kernels") | sides(["warm-boot", "plain-warm-boot", "kiln-boot"];
            .result.results[.side] |
            [(.process_seconds | ranged), (.process_ratio | times), "\(.disk_bytes / 1e6 | digits) MB"]));

def process:
    table(["driver", "side", "whole process", "over warm"];
        of("process") | sides(["cold", "warm", "kiln", "read-only", "kiln-read-only"];
            .side as $side | .result |
            [(.results[$side].process_seconds | ranged), (over($side; "warm"; "process_seconds") | times)]));

def steady:
    table(["driver", "library", "source", "Kiln"]; 2;
        (of("kernels"), of("gemm"), of("clblast")) |
        [driver, {kernels: "`kernels/`", gemm: "tiled GEMM", clblast: "CLBlast"}[.workload],
         (.results.warm, .results.kiln | .steady_seconds | ranged)]);

def undeclared:
    table(["driver", "declared shapes", "undeclared shapes"];
        of("undeclared") | [driver, (.results.kiln, .results.undeclared | .steady_seconds | ranged)]);

def levels:
    table(["driver", "default level", "start-up", "`--level 0`", "start-up"];
        of("levels") | [driver, "\(.bundle_bytes | grouped) bytes", (.results.kiln.startup_seconds | ranged),
                        "\(.stored_bytes | grouped) bytes", (.results.stored.startup_seconds | ranged)]);

def earlier:
    table(["driver", "page cache", "start-up", "earlier", "whole process", "earlier", "ratio"];
        of("kernels") | select(.results.earlier) | ("", "-boot") as $boot |
        [if $boot == "" then driver, "warm" else "", "after boot" end,
         (("startup_seconds", "process_seconds") as $span |
          .results["kiln\($boot)", "earlier\($boot)"][$span] | ranged),
         (over("kiln\($boot)"; "earlier\($boot)"; "process_seconds") | times)]);

def application($name): .[] | select(.workload == "application" and .name == $name);

def applications:
    table(["program", "cold", "warm", "served", "served over warm", "all missed over cold"];
        . as $all | {ffmpeg: "FFmpeg", opencv: "OpenCV", pyopencl: "PyOpenCL", pyfai: "pyFAI",
                     gpuarray: "libgpuarray", leela: "Leela Zero", sycl: "SYCL, on Intel's CPU runtime"} |
        to_entries[] | .value as $title | .key as $name | $all | application($name) |
        select(.served_ratio and .missed_ratio) |
        [$title, (.cold_seconds, .warm_seconds, .served_seconds | duration),
         (.served_ratio, .missed_ratio | times)]);

def idle:
    table(["the layer comes by", "time added"];
        application("idle") | ["`OPENCL_LAYERS`", (.OPENCL_LAYERS_seconds | duration)],
                              ["`kiln run`", (.["kiln-run_seconds"] | duration)]);

def headline:
    table(["driver", "cold", "served by Kiln", "faster by"];
        of("kernels") | [driver, (.results | (.source, .kiln | .process_seconds.median | duration),
                                             (.source.process_ratio | times))]);

def tables: {headline: headline, kernels: startup("kernels"), gemm: startup("gemm"),
             clblast: startup("clblast"), boot: boot, process: process, steady: steady,
             undeclared: undeclared, levels: levels, earlier: earlier,
             applications: applications, idle: idle} |
    with_entries(select(.value));

# One line a result, with the ratios that sum it up.
def summary:
    def against($side; $span): select(.results[$side]) |
        "\(over($side; "kiln"; $span) | times) \($side)";
    def share($side; $other): select(.results[$side] and .results[$other]) |
        "\($side) takes \(over($side; $other; "process_seconds") | times) \($other)";
    ((of("kernels"), of("gemm"), of("clblast")) | "\(driver), \(.workload), Kiln starts faster by: \(
        [against("source", "warm", "plain-warm", "earlier"; "startup_seconds")] | join(", "))"),
    (of("process") | "\(driver), CLBlast, whole process: \(
        [share("kiln", "kiln-read-only", "earlier"; "warm")] | join(", "))");
