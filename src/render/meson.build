sources += files(
  'capture.c', 'chunk.c', 'depth_map.c', 'detail.c', 'device.c', 'draw.c', 'draw_list.c',
  'effect_bounds.c', 'export_glb.c', 'export_stl.c', 'extent.c', 'frame_state.c', 'geometry.c',
  'gpu_cache.c', 'matcaps.c', 'occlusion.c', 'picture.c', 'programs.c', 'renderer.c',
  'shader_source.c', 'shadow.c', 'target.c', 'textures.c', 'uniforms.c',
  'environment.c',
)
libraries += [dependency('egl'), dependency('glesv2')]
