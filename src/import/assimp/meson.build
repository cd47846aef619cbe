sources += files(
  'assimp.c', 'assimp_material.c', 'assimp_scene.c', 'collada_preflight.c', 'fbx_preflight.c',
  'graph.c',
)
