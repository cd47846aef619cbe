sources += files('archive.c', 'bitmap.c', 'bundle.c', 'texture.c')
libraries += [dependency('libturbojpeg'), dependency('libwebp'), dependency('stb')]
sources += files(
  'foreign.c', 'importer.c', 'job.c', 'obj.c', 'reader.c', 'sandbox.c', 'scanner.c', 'server.c',
  'stl.c', 'transform.c',
)
libraries += dependency('libseccomp')
