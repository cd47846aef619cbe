sources += files('bitmap.c', 'texture.c')
