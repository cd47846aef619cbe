# Each folder adds its files and the libraries that only it may use.
sources = []
libraries = [cc.find_library('m'), dependency('threads')]

subdir('base')
subdir('http')
subdir('image')
subdir('mesh')
subdir('import')

core = declare_dependency(
  link_with: static_library('facetd', sources, dependencies: libraries),
  include_directories: include_directories('.'),
  dependencies: libraries,
)
