sources += files('about.c', 'access.c', 'api.c', 'form.c', 'meshes.c', 'render.c', 'reply.c')
