sources += files(
  'composite.c', 'field.c', 'glow.c',
  'chunk.c', 'format.c', 'png.c', 'reel.c', 'scanlines.c', 'sheet.c', 'zip.c',
)
libraries += [dependency('libpng'), dependency('libisal'), dependency('libarchive')]
