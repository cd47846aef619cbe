sources += files(
  'chunk.c', 'compare.c', 'composite.c', 'dataset.c', 'float_image.c', 'format.c', 'gif.c',
  'glow.c', 'h264.c', 'jpeg.c', 'mp4.c', 'muxer.c', 'palette.c', 'png.c', 'png_read.c',
  'prefilter.c', 'radiance.c', 'runs.c', 'scanlines.c', 'sheet.c', 'spool.c', 'timing.c', 'webp.c',
  'yuv.c', 'zip.c',
)
foreach name : [
  'libpng', 'zlib', 'libisal', 'libarchive', 'libturbojpeg', 'libwebp', 'cgif', 'imagequant',
  'openh264',
]
  libraries += dependency(name)
endforeach
libraries += cc.find_library('gomp')
