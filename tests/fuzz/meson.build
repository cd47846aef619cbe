importer = static_library('importer', importer_sources, dependencies: libraries, include_directories: '../../src')
executable(
  'fuzz', 'fuzz.c', 'package.c',
  include_directories: '../../src',
  dependencies: libraries,
  link_with: importer,
  link_args: '-fsanitize=fuzzer',
)
executable('requests', 'requests.c', dependencies: core, link_args: '-fsanitize=fuzzer')
