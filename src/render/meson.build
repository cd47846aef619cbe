sources += files(
  'casting.c', 'detail.c', 'occlusion.c', 'relief.c', 'shadow.c', 'rehearsal.c', 'survey.c', 'swatches.c', 'textures.c',
  'capture.c', 'device.c', 'draw.c', 'export_glb.c', 'export_stl.c', 'geometry.c', 'picture.c', 'programs.c',
  'renderer.c', 'residents.c', 'stage.c', 'target.c', 'uniforms.c',
)
libraries += [dependency('egl'), dependency('glesv2')]
