// Three SYCL kernels, one with a specialisation constant. Its runtime builds them from SPIR-V.
#include <cstdio>
#include <sycl/sycl.hpp>

constexpr sycl::specialization_id<int> factor(1);

int main()
{
    constexpr int count = 4096;
    sycl::queue queue(sycl::cpu_selector_v, sycl::property::queue::in_order());
    int *values = sycl::malloc_shared<int>(count, queue), *sum = sycl::malloc_shared<int>(1, queue);
    queue.parallel_for(count, [=](sycl::id<1> i) { values[i] = static_cast<int>(i) % 13; });
    for (const int value : {3, 5}) {
        queue.submit([&](sycl::handler &handler) {
            handler.set_specialization_constant<factor>(value);
            handler.parallel_for(count, [=](sycl::id<1> i, sycl::kernel_handler constants) {
                values[i] *= constants.get_specialization_constant<factor>();
            });
        });
        queue.wait();
        *sum = 0;
        queue.parallel_for(sycl::range<1>(count), sycl::reduction(sum, sycl::plus<>()),
                           [=](sycl::id<1> i, auto &total) { total += values[i]; });
        queue.wait();
        std::printf("times %d: %d\n", value, *sum);
    }
    sycl::free(values, queue);
    sycl::free(sum, queue);
}
