executable('dump_shaders', 'dump_shaders.c', dependencies: core)
