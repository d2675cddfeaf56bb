# shellcheck shell=bash disable=SC2317 # `follow` calls the on_* functions
# docs/tensors.md, as its reader follows it.
# shellcheck source=tests/manual.sh
source "$ROOT/tests/manual.sh"

test_a_first_program() {
    reader_at_home
    follow tensors 'A first program'
    equal "$(without_compiler ./main)" '0 254 253 0'
}

test_the_kernel_library_has_what_the_page_names_and_adds() {
    use_drivers whole-pocl
    unoptimised_pocl
    reader_at_home
    moved /path/to/kiln "$ROOT"
    follow tensors 'The kernel library'
    # shellcheck disable=SC2016 # these are Markdown's quotes
    diff <(grep '^| ' "$(page_file tensors)" | grep -oP '`\K\w+(?=`)' | sort) \
        <(grep -oP '^    kernels: \[\K[^]]+' "$ROOT/kernels/kiln.yaml" | grep -oP '\w+' | grep -v _quantized | sort)

    cat >add.c <<END_OF_C
#include <kiln/tensor.h>
#include <stdio.h>
int main(void)
{
    float x[5] = {1, 2, 3, 4, 5}, y = 10;
    const kiln_tensor_info five = KILN_TENSOR_INFO_INIT(KILN_TYPE_F32, 5), one = KILN_TENSOR_INFO_INIT(KILN_TYPE_F32, 1);
    kiln_context *context;
    kiln_tensor *a, *b, *sum;
    kiln_op *op;
    kiln_error *error;
    if (kiln_context_create(&context, "kernels.kiln", NULL, NULL) || kiln_tensor_create(&a, context, &five, NULL) ||
        kiln_tensor_create(&b, context, &one, NULL) || kiln_tensor_create(&sum, context, &five, NULL) ||
        kiln_tensor_write(a, x, sizeof x, NULL) || kiln_tensor_write(b, &y, sizeof y, NULL))
        return 1;
    $(block tensors 'Binding arguments')
    return kiln_tensor_read(sum, x, sizeof x, NULL) || printf("%g %g\n", x[0], x[4]) < 0;
}
END_OF_C
    # shellcheck disable=SC2046 # it gives several words
    cc add.c $(pkg-config --cflags --libs kiln-tensor) -o add
    equal "$(./add)" '11 15'
}

test_tuning() {
    reader_at_home
    on_c() { compiles_with 'kiln_runtime *runtime, cl_kernel kernel, kiln_error *error, size_t count, size_t global' "$1"; }
    follow tensors 'Tuning'
    grep -E '^macros .* "-DSTEP=[14]" rapid .*\(checked\)' scale.tuning
    grep -E '^"scale" .*\(checked\)' scale.tuning
    expect 0 kiln explain scale.kiln scale
}
