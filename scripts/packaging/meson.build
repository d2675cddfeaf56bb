# The core of Kiln as a Meson subproject. Meson wants this file at the top of the source, which is
# where the release archive has it.
#
# As with pkg-config, `kiln` brings the OpenCL loader along, if there is one, for the program's own
# calls, and `kiln-only` leaves it out. Meson prefers an installed libkiln unless it is given
# --force-fallback-for=kiln.
#
# For a [wrap-git], copy this file to subprojects/packagefiles/kiln/, and add
# `patch_directory = kiln` to the wrap file.
project('kiln', 'c', version: '0.3.0', license: 'MIT', meson_version: '>= 0.63',
  default_options: ['c_std=c11'])

cc = meson.get_compiler('c')

loader = dependency('OpenCL', required: false)
headers = dependency('OpenCL-Headers', required: false)
if not headers.found() and loader.found()
  headers = loader.partial_dependency(compile_args: true, includes: true)
elif not headers.found()
  cc.has_header('CL/cl.h', required: true)
endif

needs = [headers, dependency('zlib'), dependency('libxxhash'), dependency('threads')]
if host_machine.system() != 'windows'
  needs += dependency('dl')
endif

public = include_directories('runtime/include', 'cache/include')
core = static_library('kiln-core', 'runtime/kiln.c',
  c_args: cc.get_supported_arguments('-ffunction-sections', '-fdata-sections') +
    (cc.get_id() == 'msvc' ? ['/experimental:c11atomics'] : []),
  include_directories: public,
  dependencies: needs,
  gnu_symbol_visibility: 'hidden',
  pic: true)

kiln_only_dep = declare_dependency(link_with: core, include_directories: public,
  compile_args: '-DKILN_CORE_ONLY', dependencies: headers)
kiln_dep = declare_dependency(dependencies: [kiln_only_dep, loader])
meson.override_dependency('kiln-only', kiln_only_dep)
meson.override_dependency('kiln', kiln_dep)
