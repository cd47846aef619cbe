sources += files(
  'depth_sort.c', 'cells.c', 'deviation.c', 'dress.c', 'levels.c', 'pieces.c', 'seeds.c',
  'batches.c', 'builder.c', 'check.c', 'copies.c', 'demo.c', 'flatten.c', 'mesh.c', 'normals.c', 'outline.c',
  'polygon.c', 'seams.c', 'set.c', 'shells.c', 'vertices.c',
)
libraries += cc.find_library('meshoptimizer')
