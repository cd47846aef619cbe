sources += files(
  'assemble.c', 'document.c', 'extensions.c', 'layers.c', 'model.c', 'package.c', 'paint.c',
  'properties.c', 'slicer.c', 'threemf.c', 'xml.c',
)
