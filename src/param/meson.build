sources += files('fields.c', 'param.c', 'schema.c')
libraries += dependency('jansson')
