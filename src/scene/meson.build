sources += files('fields.c', 'framing.c', 'request.c', 'scene.c', 'timeline.c', 'view.c')
