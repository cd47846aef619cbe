sources += files(
  'asset_cache.c', 'cache.c', 'content.c', 'data_dir.c', 'description.c', 'description_cache.c',
  'disk.c', 'fetch.c', 'folder.c', 'mesh_dir.c', 'mesh_source.c', 'mesh_url.c', 'model.c', 'page.c',
  'precondition.c', 'record.c', 'remote.c', 'store.c', 'sweep.c',
)

# Only its headers: fetch.c loads the library when it is needed.
libraries += dependency('libcurl', version: '>= 7.87').partial_dependency(compile_args: true)
