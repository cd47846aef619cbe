sources += files('archive.c', 'bitmap.c', 'bundle.c', 'find.c', 'mtl.c', 'mtl_material.c', 'texture.c')
libraries += [dependency('libturbojpeg'), dependency('libwebp'), dependency('stb')]
sources += files(
  'foreign.c', 'importer.c', 'job.c', 'obj.c', 'reader.c', 'sandbox.c', 'scanner.c', 'server.c',
  'stl.c', 'transform.c',
)
libraries += dependency('libseccomp')
sources += files(
  'assimp.c', 'assimp_material.c', 'assimp_scene.c', 'collada_survey.c', 'off.c', 'ply.c',
  'ply_file.c',
)
libraries += [dependency('assimp'), dependency('expat')]
subdir('gltf')
subdir('threemf')
