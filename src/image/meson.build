sources += files(
  'composite.c', 'field.c', 'glow.c', 'compare.c', 'png_read.c',
  'chunk.c', 'format.c', 'png.c', 'reel.c', 'scanlines.c', 'sheet.c', 'zip.c',
  'gif.c', 'jpeg.c', 'palette.c', 'runs.c', 'spool.c', 'webp.c',
)
libraries += [dependency('libpng'), dependency('zlib'), dependency('libisal'), dependency('libarchive')]
libraries += [dependency('libturbojpeg'), dependency('libwebp')]
libraries += [dependency('cgif'), dependency('imagequant'), cc.find_library('gomp')]
