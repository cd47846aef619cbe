sources += files(
  'batches.c', 'builder.c', 'cells.c', 'check.c', 'copies.c', 'demo.c', 'depth_sort.c',
  'deviation.c', 'dress.c', 'flatten.c', 'levels.c', 'mesh.c', 'normals.c', 'outline.c', 'pieces.c',
  'polygon.c', 'seams.c', 'seeds.c', 'set.c', 'shells.c', 'vertices.c',
)
libraries += cc.find_library('meshoptimizer')
