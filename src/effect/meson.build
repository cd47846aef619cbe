sources += files('catalog.c', 'effect.c', 'formula.c')
