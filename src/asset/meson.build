sources += files(
  'asset.c', 'bake.c', 'builder.c', 'canonical.c', 'check.c', 'combine.c', 'demo.c', 'flatten.c',
  'hierarchy.c', 'layout.c', 'measure.c', 'moments.c', 'pose.c', 'scene_graph.c', 'skinning.c',
  'walk.c',
)
