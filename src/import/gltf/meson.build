sources += files(
  'accessor.c', 'animation.c', 'attributes.c', 'bending.c', 'buffers.c', 'document.c', 'draco.cc',
  'gltf.c', 'maps.c', 'material.c', 'meshopt.c', 'open.c', 'primitive.c', 'scene.c', 'specular.c',
)
# Debian 13's draco.pc gives relative paths.
libraries += cc.find_library('draco')
