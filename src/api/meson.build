sources += files(
  'access.c', 'api.c', 'caching.c', 'cors.c', 'form.c', 'meshes.c', 'metrics.c',
  'openapi.c', 'playground.c', 'render.c', 'reply.c', 'signature.c', 'status.c', 'trace.c',
)
