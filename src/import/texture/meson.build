sources += files(
  'avif.c', 'bitmap.c', 'derived.c', 'etc1s.c', 'ktx2.c', 'orientation.c', 'png_texture.c',
  'texture.c', 'tiles.c', 'uastc.c',
)
libraries += [dependency('libzstd'), dependency('libavif').partial_dependency(compile_args: true)]
