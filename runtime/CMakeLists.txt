#[[
The core of Kiln, for add_subdirectory(), or for FetchContent with SOURCE_SUBDIR runtime.

As in the installed package, Kiln::kiln brings the OpenCL loader along, if there is one, for the
program's own calls, and Kiln::kiln_only leaves it out. The library behind both is kiln_core.
It is static and position-independent whatever BUILD_SHARED_LIBS says, unless KILN_SHARED is set.
The target kiln-device is built only on request, unless this is the top project.

If the parent has one of these targets before it adds Kiln, the core uses it. Otherwise it searches
the system, which the variables direct.

  zlib      ZLIB::ZLIB, ZLIB::ZLIBSTATIC, zlibstatic, zlib    ZLIB_ROOT
  xxHash    xxHash::xxhash, xxhash                            KILN_XXHASH_INCLUDE_DIR, KILN_XXHASH_LIBRARY
  OpenCL    OpenCL::Headers, OpenCL::OpenCL                   OpenCL_INCLUDE_DIR

xxHash's header is enough without its library. OpenCL's headers must know OpenCL 3.0.

This installs nothing. To install and export a static library that uses Kiln, link Kiln::kiln_only,
and add kiln_core to your install(TARGETS ... EXPORT ...).

For kiln_add_bundle(), call find_package(Kiln) after adding the core. In the other order, Kiln::kiln
is the installed libkiln.
#]]
cmake_minimum_required(VERSION 3.20...3.31)

# Two libraries of one build may each add Kiln.
if(TARGET kiln_core)
  return()
endif()

# With a VERSION, this would set CMAKE_PROJECT_VERSION for a parent that has none.
project(Kiln LANGUAGES C)

# BUILD_SHARED_LIBS is the parent's own: a shared library usually wants Kiln inside it.
option(KILN_SHARED "Build Kiln's core as a shared library" OFF)

if(KILN_SHARED)
  add_library(kiln_core SHARED kiln.c)
  if(WIN32)
    target_compile_definitions(kiln_core PRIVATE "KILN_API=__declspec(dllexport)")
    set_target_properties(kiln_core PROPERTIES PREFIX "")
  else()
    target_compile_definitions(kiln_core PRIVATE "KILN_API=__attribute__((visibility(\"default\")))")
  endif()
else()
  add_library(kiln_core STATIC kiln.c)
endif()

set_target_properties(kiln_core PROPERTIES
  OUTPUT_NAME kiln-core
  C_STANDARD 11
  C_STANDARD_REQUIRED ON
  C_VISIBILITY_PRESET hidden
  POSITION_INDEPENDENT_CODE ON)
target_compile_definitions(kiln_core PUBLIC KILN_CORE_ONLY)
if(MSVC)
  target_compile_options(kiln_core PRIVATE $<$<C_COMPILER_ID:MSVC>:/experimental:c11atomics>)
else()
  target_compile_options(kiln_core PRIVATE -ffunction-sections -fdata-sections)
endif()

get_filename_component(root "${CMAKE_CURRENT_SOURCE_DIR}" DIRECTORY)
target_include_directories(kiln_core BEFORE
  PRIVATE "${root}"
  PUBLIC "$<BUILD_INTERFACE:${root}/runtime/include>" "$<BUILD_INTERFACE:${root}/cache/include>")

# Sets `out` to the first of these targets that the parent has, or to nothing.
function(_kiln_first_target out)
  set(${out} "" PARENT_SCOPE)
  foreach(name IN LISTS ARGN)
    if(TARGET ${name})
      set(${out} ${name} PARENT_SCOPE)
      return()
    endif()
  endforeach()
endfunction()

_kiln_first_target(zlib ZLIB::ZLIB ZLIB::ZLIBSTATIC zlibstatic zlib)
if(NOT zlib)
  find_package(ZLIB REQUIRED)
  set(zlib ZLIB::ZLIB)
endif()
target_link_libraries(kiln_core PRIVATE ${zlib})

_kiln_first_target(xxhash xxHash::xxhash xxhash)
if(NOT xxhash)
  find_path(KILN_XXHASH_INCLUDE_DIR xxhash.h)
  find_library(KILN_XXHASH_LIBRARY xxhash)
  mark_as_advanced(KILN_XXHASH_INCLUDE_DIR KILN_XXHASH_LIBRARY)
  if(NOT KILN_XXHASH_INCLUDE_DIR)
    message(FATAL_ERROR "Kiln needs xxHash: install it, add its target xxHash::xxhash before Kiln, "
                        "or set KILN_XXHASH_INCLUDE_DIR to a folder that holds xxhash.h")
  endif()
  target_include_directories(kiln_core SYSTEM PRIVATE "${KILN_XXHASH_INCLUDE_DIR}")
  if(KILN_XXHASH_LIBRARY)
    set(xxhash "${KILN_XXHASH_LIBRARY}")
  else()
    target_compile_definitions(kiln_core PRIVATE XXH_INLINE_ALL)
  endif()
endif()
target_link_libraries(kiln_core PRIVATE ${xxhash} ${CMAKE_DL_LIBS})

if(NOT WIN32 AND NOT ANDROID)
  target_link_libraries(kiln_core PRIVATE -pthread)
endif()

# A parent that brings its own headers has also chosen its loader, or to have none.
if(NOT TARGET OpenCL::Headers AND NOT TARGET OpenCL::OpenCL)
  find_package(OpenCL QUIET)
endif()
set(headers "${OpenCL_INCLUDE_DIR}")
if(TARGET OpenCL::OpenCL)
  get_target_property(headers OpenCL::OpenCL INTERFACE_INCLUDE_DIRECTORIES)
endif()
if(TARGET OpenCL::Headers)
  target_link_libraries(kiln_core PUBLIC "$<BUILD_INTERFACE:OpenCL::Headers>")
elseif(headers)
  target_include_directories(kiln_core SYSTEM PUBLIC "$<BUILD_INTERFACE:${headers}>")
elseif(NOT TARGET OpenCL::OpenCL)
  message(FATAL_ERROR "Kiln needs the OpenCL headers: install them, add their target OpenCL::Headers "
                      "before Kiln, or set OpenCL_INCLUDE_DIR to a folder that holds CL/cl.h")
endif()

# A parent gets it only by asking for it, as a target or a dependency.
add_executable(kiln-device device/kiln-device.c)
target_link_libraries(kiln-device PRIVATE kiln_core)
set_target_properties(kiln-device PROPERTIES C_STANDARD 11)
if(NOT CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  set_target_properties(kiln-device PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
if(MINGW)
  # The driver's compiler runs on its stack.
  target_link_options(kiln-device PRIVATE -Wl,--stack,8388608)
endif()

add_library(kiln_core_and_loader INTERFACE)
target_link_libraries(kiln_core_and_loader INTERFACE kiln_core)
if(TARGET OpenCL::OpenCL)
  target_link_libraries(kiln_core_and_loader INTERFACE OpenCL::OpenCL)
endif()

if(TARGET Kiln::kiln)
  message(STATUS "Kiln::kiln stays the installed library, which was found first. The core is kiln_core.")
else()
  add_library(Kiln::kiln ALIAS kiln_core_and_loader)
  add_library(Kiln::kiln_only ALIAS kiln_core)
endif()
