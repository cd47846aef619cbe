sources += files(
  'formats.c', 'import.c', 'off.c', 'preflight.c', 'reader.c', 'scanner.c', 'sniff.c', 'stl.c',
)
foreach name : ['assimp', 'expat', 'libseccomp', 'libturbojpeg', 'libwebp', 'stb']
  libraries += dependency(name)
endforeach
subdir('archive')
subdir('assimp')
subdir('gltf')
subdir('obj')
subdir('ply')
subdir('sandbox')
subdir('side_files')
subdir('step')
subdir('texture')
subdir('threemf')
