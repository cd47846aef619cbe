sources += files('module.c', 'step.c')
