sources += files(
  'backlog.c', 'format.c', 'identity.c', 'job.c', 'model.c', 'pool.c', 'service.c', 'store.c',
  'worker.c',
)
subdir('store')
