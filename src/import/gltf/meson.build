sources += files(
  'accessor.c', 'attributes.c', 'buffers.c', 'document.c', 'draco.cc', 'gltf.c', 'maps.c',
  'material.c', 'meshopt.c', 'open.c', 'pose.c', 'primitive.c', 'scene.c', 'specular.c',
)
libraries += [dependency('draco', include_type: 'system')]
