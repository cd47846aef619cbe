sources += files(
  'collada.c', 'collada_animation.c', 'collada_document.c', 'collada_preflight.c',
  'collada_rewrite.c', 'element.c', 'fbx.c', 'fbx_animation.c', 'fbx_document.c', 'fbx_preflight.c',
  'fbx_visibility.c', 'material.c', 'mesh.c', 'parse.c', 'scene.c', 'threeds.c',
  'threeds_preflight.c', 'track.c', 'unread.c',
)
