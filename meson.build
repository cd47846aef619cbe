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
  '-fstack-protector-strong', '-fno-math-errno',
  language: 'c',
)

# UBSan's vptr check probes memory through a pipe, which the importer's sandbox denies.
add_project_arguments('-fstack-protector-strong', '-fno-sanitize=vptr', language: 'cpp')

subdir('shaders')
subdir('src')
executable('facetd', 'src/main.c', dependencies: core, install: true)
install_man('docs/facetd.1')
subdir('tests')
