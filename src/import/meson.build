sources += files(
  'archive.c', 'assimp.c', 'assimp_material.c', 'assimp_scene.c', 'bitmap.c', 'bundle.c',
  'collada_survey.c', 'fbx_survey.c', 'find.c', 'foreign.c', 'graph.c', 'importer.c', 'job.c',
  'mtl.c', 'mtl_material.c', 'obj.c', 'off.c', 'ply.c', 'ply_file.c', 'reader.c', 'sandbox.c',
  'scanner.c', 'server.c', 'stl.c', 'tally.c', 'texture.c', 'transform.c',
)
foreach name : ['assimp', 'expat', 'libseccomp', 'libturbojpeg', 'libwebp', 'stb']
  libraries += dependency(name)
endforeach
subdir('gltf')
subdir('threemf')
