sources += files('bitmap.c', 'texture.c', 'tiles.c')
