sources += files('archive.c', 'bundle.c')
