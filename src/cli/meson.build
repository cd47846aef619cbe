sources += files('compare.c', 'health.c', 'options.c', 'output.c', 'serve.c', 'settings.c', 'sign.c')
