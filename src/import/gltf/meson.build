sources += files(
  'accessor.c', 'attributes.c', 'buffers.c', 'document.c', 'draco.cc', 'gltf.c', 'maps.c',
  'material.c', 'meshopt.c', 'open.c', 'pose.c', 'primitive.c', 'scene.c', 'specular.c',
)
# Debian 13's draco.pc gives relative paths.
libraries += cc.find_library('draco')
