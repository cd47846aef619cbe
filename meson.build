project(
  'facetd', ['c', 'cpp'],
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>= 1.0',
  default_options: [
    'c_std=c11', 'cpp_std=c++17', 'warning_level=2', 'werror=true', 'optimization=3', 'debug=true',
  ],
)

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE',
  '-DFACETD_VERSION="@0@"'.format(meson.project_version()),
  '-Wshadow', '-Wstrict-prototypes', '-Wmissing-prototypes', '-Wformat=2', '-Wvla', '-Wundef',
  '-fstack-protector-strong', '-fno-math-errno', '-fno-trapping-math',
  language: 'c',
)

# UBSan's vptr check probes memory through a pipe, which the importer's sandbox denies.
add_project_arguments('-fstack-protector-strong', '-fno-sanitize=vptr', language: 'cpp')

subdir('shaders')
subdir('src')
# The build ID keys the cache of imported models.
executable('facetd', 'src/main.c', dependencies: core, link_args: '-Wl,--build-id', install: true)

# The program looks for this module beside itself, and then where it is installed.
if get_option('step')
  cpp = meson.get_compiler('cpp')
  # Open CASCADE 7.8 merged its STEP libraries into one.
  toolkits = cpp.find_library('TKDESTEP', required: false).found() ? ['DESTEP'] : ['STEP', 'STEPBase', 'XDESTEP']
  toolkits += ['BRep', 'LCAF', 'Math', 'Mesh', 'TopAlgo', 'V3d', 'XCAF', 'XSBase', 'ernel']
  occt = []
  foreach name : toolkits
    occt += cpp.find_library('TK' + name)
  endforeach
  shared_library(
    'facetd-step', 'src/import/step/occt.cc',
    name_prefix: '',
    include_directories: ['src', include_directories(get_option('occt_include'), is_system: true)],
    dependencies: occt,
    gnu_symbol_visibility: 'hidden',
    # The time goes into the libraries, so optimising this file would only slow the build.
    override_options: ['optimization=1', 'debug=false'],
    install: true,
    install_dir: get_option('bindir') / '../lib/facetd',
  )
endif

install_man('docs/facetd.1')
subdir('tests')
