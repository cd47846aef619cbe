sources += files(
  'batches.c', 'bvh.c', 'cells.c', 'clustering.c', 'copies.c', 'deviation.c', 'difference.c',
  'draft.c', 'hull.c', 'interpolate.c', 'levels.c', 'material.c', 'mesh.c', 'normals.c', 'pieces.c',
  'point_order.c', 'polygon.c', 'repair.c', 'seams.c', 'seeds.c', 'set.c', 'shape.c', 'shells.c',
  'sphere_split.c', 'subset.c', 'vertices.c',
)
libraries += cc.find_library('meshoptimizer')
