sources += files('fields.c', 'fingerprint.c', 'framing.c', 'request.c', 'scene.c', 'timeline.c', 'view.c')
