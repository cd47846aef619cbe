sources += files(
  'about.c', 'access.c', 'api.c', 'caching.c', 'cors.c', 'form.c', 'meshes.c', 'metrics.c',
  'openapi.c', 'playground.c', 'record.c', 'render.c', 'reply.c', 'signature.c',
)
