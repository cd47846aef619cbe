sources += files('ply.c', 'ply_file.c')
