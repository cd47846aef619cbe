sources += files('archive.c', 'bundle.c', 'models.c')
