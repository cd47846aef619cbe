sources += files(
  'fields.c', 'fingerprint.c', 'framing.c', 'request.c', 'request_check.c', 'request_motion.c',
  'request_schema.c', 'scene.c', 'timeline.c', 'view.c',
)
