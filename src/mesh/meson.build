sources += files(
  'batches.c', 'builder.c', 'cells.c', 'check.c', 'copies.c', 'demo.c', 'depth_sort.c',
  'deviation.c', 'flatten.c', 'hull.c', 'interpolate.c', 'levels.c', 'mesh.c', 'normals.c',
  'pieces.c', 'polygon.c', 'seams.c', 'seeds.c', 'set.c', 'shells.c', 'vertices.c',
)
libraries += cc.find_library('meshoptimizer')
