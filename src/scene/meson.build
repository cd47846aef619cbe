sources += files(
  'default_view.c', 'environments.c', 'fingerprint.c', 'framing.c', 'placeholder.c', 'presets.c',
  'request.c', 'request_schema.c', 'scene.c', 'selection.c', 'timeline.c', 'view.c',
)
