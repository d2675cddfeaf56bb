# The same program with its bundle inside it: `cmake -B out && cmake --build out && out/saxpy`.
cmake_minimum_required(VERSION 3.20)
project(saxpy C)

find_package(Kiln 0.3 REQUIRED)
kiln_add_bundle(kernels kernels EMBED saxpy_bundle)

add_executable(saxpy saxpy.c)
target_compile_definitions(saxpy PRIVATE EMBEDDED)
target_link_libraries(saxpy PRIVATE kernels Kiln::kiln)
