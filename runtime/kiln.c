/*
 * The core of Kiln as one translation unit: bundles, keys, loading, the fallback to source and the
 * local cache. It needs the OpenCL headers, zlib and xxHash.
 *
 * Compile it as C11, by itself and not as part of a unity build. Its only global names are the
 * functions of kiln.h, and a shared library does not export them. So each shared library in a
 * process can have its own copy, of any version. Static libraries in one program must share one. Do
 * not pass a kiln_runtime from one copy to another.
 *
 *     -DKILN_API=                        exports the functions from a shared library
 *     -DKILN_API=__declspec(dllexport)   exports them from a DLL
 *     -DXXH_INLINE_ALL                   uses xxhash.h alone, with no library
 *     -ffunction-sections -fdata-sections, and -Wl,--gc-sections, drop what you never call
 *
 * MSVC needs Visual Studio 2022 17.5, with /std:c11 /experimental:c11atomics.
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#undef _FILE_OFFSET_BITS
#define _FILE_OFFSET_BITS 64
#undef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 300
#ifndef KILN_CORE_ONLY
#define KILN_CORE_ONLY
#endif

/* Hidden, so that two libraries in one process each keep to their own copy. */
#if !defined(KILN_API) && defined(__GNUC__) && !defined(_WIN32) && !defined(__CYGWIN__)
#define KILN_API __attribute__((visibility("hidden")))
#endif

#if defined _WIN32 && !defined _CRT_SECURE_NO_WARNINGS
#define _CRT_SECURE_NO_WARNINGS
#endif

#include "cache/attributes.h"
#include "runtime/core/opencl/dispatch.h"

// NOLINTBEGIN(bugprone-suspicious-include)
#include "cache/arena.c"
#include "cache/buffer.c"
#include "cache/bundle/blocks.c"
#include "cache/bundle/bundle.c"
#include "cache/bundle/compress.c"
#include "cache/bundle/draft.c"
#include "cache/bundle/fields.c"
#include "cache/bundle/format.c"
#include "cache/bundle/format_2.c"
#include "cache/bundle/index.c"
#include "cache/bundle/layout.c"
#include "cache/bundle/parts.c"
#include "cache/bundle/records.c"
#include "cache/bundle/single.c"
#include "cache/bundle/storage.c"
#include "cache/bundle/writer.c"
#include "cache/error.c"
#include "cache/fail.c"
#include "cache/file.c"
#include "cache/map.c"
#include "cache/output.c"
#include "cache/temporary.c"
#include "cache/text.c"
#include "cache/unit/builtin_names.c"
#include "cache/unit/choice.c"
#include "cache/unit/clean_text.c"
#include "cache/unit/complete_text.c"
#include "cache/unit/dialect.c"
#include "cache/unit/driver_text.c"
#include "cache/unit/features.c"
#include "cache/unit/key.c"
#include "cache/unit/label.c"
#include "cache/unit/marker.c"
#include "cache/unit/option_words.c"
#include "cache/unit/options.c"
#include "cache/unit/unit.c"
#include "runtime/core/alone.c"
#include "runtime/core/api/cached_program.c"
#include "runtime/core/api/kernels.c"
#include "runtime/core/api/launches.c"
#include "runtime/core/api/open.c"
#include "runtime/core/api/open_runtimes.c"
#include "runtime/core/api/options.c"
#include "runtime/core/api/reports.c"
#include "runtime/core/api/runtime.c"
#include "runtime/core/api/save.c"
#include "runtime/core/api/slots.c"
#include "runtime/core/api/warm_up.c"
#include "runtime/core/catalog/bundled.c"
#include "runtime/core/catalog/catalog.c"
#include "runtime/core/catalog/plain_text.c"
#include "runtime/core/catalog/winner.c"
#include "runtime/core/drivers/families.c"
#include "runtime/core/drivers/parts.c"
#include "runtime/core/drivers/traits.c"
#include "runtime/core/identity/built_with.c"
#include "runtime/core/identity/file.c"
#include "runtime/core/identity/identity.c"
#include "runtime/core/identity/libraries.c"
#include "runtime/core/identity/memo.c"
#include "runtime/core/identity/variables.c"
#include "runtime/core/local/folder.c"
#include "runtime/core/local/learned.c"
#include "runtime/core/local/lookup.c"
#include "runtime/core/local/mark.c"
#include "runtime/core/local/new_entry.c"
#include "runtime/core/local/sandbox.c"
#include "runtime/core/local/store.c"
#include "runtime/core/local/tally.c"
#include "runtime/core/local/trim.c"
#include "runtime/core/local/user_folder.c"
#include "runtime/core/local/warm.c"
#include "runtime/core/opencl/build.c"
#include "runtime/core/opencl/calls.c"
#include "runtime/core/opencl/export.c"
#include "runtime/core/opencl/info.c"
#include "runtime/core/opencl/opencl.c"
#include "runtime/core/opencl/profile.c"
#include "runtime/core/opencl/target.c"
#include "runtime/core/resolve/family.c"
#include "runtime/core/resolve/load.c"
#include "runtime/core/resolve/log.c"
#include "runtime/core/resolve/miss.c"
#include "runtime/core/resolve/resolve.c"
#include "runtime/core/resolve/resolver.c"
#include "runtime/core/settings.c"

/* These come last, so that no file above sees more of the system than cache/system.h gives. */
#ifdef _WIN32
#include "cache/system/pe.c"
#include "cache/system/windows.c"
#else
#include "cache/system/elf.c"
#include "cache/system/mach_o.c"
#include "cache/system/posix.c"
#endif
// NOLINTEND(bugprone-suspicious-include)
