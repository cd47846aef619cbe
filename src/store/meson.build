sources += files(
  'cache.c', 'content.c', 'data_dir.c', 'description.c', 'description_cache.c', 'disk.c',
  'folder.c', 'mesh_dir.c', 'model.c', 'page.c', 'precondition.c', 'record.c', 'store.c', 'sweep.c',
)
