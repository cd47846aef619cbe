sources += files(
  'asset.c', 'bake.c', 'builder.c', 'check.c', 'demo.c', 'flatten.c', 'hierarchy.c', 'measure.c',
  'pose.c', 'scene_graph.c', 'skinning.c', 'walk.c',
)
