sources += files('serve.c', 'settings.c', 'sign.c')
