sources += files(
  'foreign.c', 'importer.c', 'job.c', 'obj.c', 'reader.c', 'sandbox.c', 'scanner.c', 'server.c',
  'stl.c', 'transform.c',
)
libraries += dependency('libseccomp')
