sources += files(
  'capture.c', 'casting.c', 'casting_pieces.c', 'casting_surface.c', 'detail.c', 'device.c',
  'draw.c', 'export_glb.c', 'export_stl.c', 'geometry.c', 'occlusion.c', 'picture.c', 'programs.c',
  'rehearsal.c', 'relief.c', 'renderer.c', 'residents.c', 'selection.c', 'shadow.c', 'stage.c',
  'survey.c', 'swatches.c', 'target.c', 'textures.c', 'uniforms.c',
)
libraries += [dependency('egl'), dependency('glesv2')]
