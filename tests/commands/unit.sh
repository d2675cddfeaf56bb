# shellcheck shell=bash
# The Criterion suites in tests/unit/.

test_criterion() {
    "$BUILD/tests/unit" --jobs "$(nproc)" --timeout 240
}
