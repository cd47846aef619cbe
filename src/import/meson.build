sources += files(
  'archive.c', 'bitmap.c', 'bundle.c', 'find.c', 'foreign.c', 'importer.c', 'job.c', 'off.c',
  'reader.c', 'sandbox.c', 'scanner.c', 'server.c', 'stl.c', 'tally.c', 'texture.c', 'transform.c',
)
foreach name : ['assimp', 'expat', 'libseccomp', 'libturbojpeg', 'libwebp', 'stb']
  libraries += dependency(name)
endforeach
subdir('assimp')
subdir('gltf')
subdir('obj')
subdir('ply')
subdir('threemf')
