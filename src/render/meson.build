sources += files(
  'capture.c', 'channels.c', 'chunk.c', 'clipping.c', 'compositor.c', 'detail.c', 'device.c',
  'draw_list.c', 'effect_bounds.c', 'emitter.c', 'environment.c', 'export_glb.c', 'export_stl.c',
  'extent.c', 'fragments.c', 'frame_state.c', 'geometry.c', 'gpu_cache.c', 'ground.c',
  'interpolator.c', 'lighting_pass.c', 'mipmap.c', 'occlusion.c', 'picture.c', 'point_grid.c',
  'programs.c', 'raster_strip.c', 'rasterizer.c', 'records.c', 'refraction.c', 'renderer.c',
  'sampler.c', 'shader_source.c', 'shading.c', 'shadow_map.c', 'textures.c', 'uniforms.c',
  'visibility.c',
)
libraries += [dependency('egl'), dependency('glesv2')]
