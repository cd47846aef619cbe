sources += files('mtl.c', 'mtl_material.c', 'obj.c')
