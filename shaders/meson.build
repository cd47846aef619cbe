# The order of the effects is the order of /v1/effects; `none` comes first.
shaders = files(
  'effects/none.glsl',
  'effects/crystals.glsl',
  'effects/rotate.glsl',
  'effects/voxelize.glsl',
  'lib/choose.vert',
  'lib/common.glsl',
  'lib/cut.glsl',
  'lib/effect.glsl',
  'lib/material.glsl',
  'lib/mesh.vert',
  'lib/nothing.frag',
  'lib/pass.geom',
  'lib/random.glsl',
  'lib/studio.glsl',
  'lib/surface.frag',
)
