sources += files(
  'layer_changes.c', 'object_settings.c', 'project.c', 'prusa2.c', 'prusa3.c', 'slicer.c',
)
