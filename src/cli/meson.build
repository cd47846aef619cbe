sources += files(
  'compare.c', 'describe_settings.c', 'diff.c', 'diff_facts.c', 'diff_report.c', 'diff_views.c',
  'effects.c', 'health.c', 'info.c', 'input.c', 'model_list.c', 'options.c', 'output.c', 'plan.c',
  'progress.c', 'render.c', 'render_arguments.c', 'serve.c', 'settings.c', 'sign.c',
)
