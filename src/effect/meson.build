sources += files('catalog.c', 'effect.c', 'formula.c', 'glsl.c')
