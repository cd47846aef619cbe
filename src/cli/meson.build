sources += files(
  'compare.c', 'describe_settings.c', 'effects.c', 'health.c', 'info.c', 'render.c', 'serve.c',
  'sign.c',
  'options.c', 'output.c', 'plan.c', 'progress.c', 'settings.c', 'source.c', 'wish.c',
)
