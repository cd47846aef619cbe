sources += files('color_names.c', 'fields.c', 'param.c', 'schema.c')
libraries += dependency('jansson')
