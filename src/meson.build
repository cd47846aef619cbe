# Each folder adds its files and the libraries that only it may use.
sources = []
libraries = [cc.find_library('m'), dependency('threads')]

subdir('base')
subdir('mesh')
subdir('asset')
subdir('import')
subdir('http')
subdir('image')
subdir('param')
subdir('effect')
subdir('scene')
subdir('render')
subdir('store')
subdir('service')
subdir('api')
subdir('cli')
subdir('web')

sources += custom_target(
  output: 'embedded_files.c',
  input: files('api/openapi.json') + shaders + web,
  command: [find_program('python3'), files('base/embed.py'), meson.project_source_root(), '@OUTPUT@', '@INPUT@'],
)

core = declare_dependency(
  link_with: static_library('facetd', sources, dependencies: libraries),
  include_directories: include_directories('.'),
  dependencies: libraries,
)
