sources += files('serve.c', 'settings.c')
