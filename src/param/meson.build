sources += files('param.c', 'schema.c')
libraries += dependency('jansson')
