cmocka = dependency('cmocka', required: false, disabler: true)

foreach name : [
  'asset',
  'base',
  'importer',
  'levels',
  'materials',
  'mesh',
  'png_texture',
  'readers',
  'http',
  'image',
  'multipart',
  'prefilter',
  'record',
  'remote',
  'sphere_split',
  'texture_cache',
]
  test(name, executable('test_' + name, 'test_@0@.c'.format(name), dependencies: [core, cmocka]))
endforeach
test(
  'ktx2', executable('test_ktx2', 'test_ktx2.c', dependencies: [core, cmocka]),
  workdir: meson.current_source_dir() / '../support/ktx2_samples',
)
