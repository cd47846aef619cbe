sources += files(
  'assemble.c', 'document.c', 'extensions.c', 'layers.c', 'model.c', 'negative.c', 'package.c',
  'paint.c', 'print_job.c', 'properties.c', 'segmentation.c', 'threemf.c', 'xml.c',
)
subdir('slicer')
