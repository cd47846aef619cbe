sources += files(
  'assimp.c', 'assimp_material.c', 'assimp_scene.c', 'collada_survey.c', 'fbx_survey.c', 'graph.c',
)
