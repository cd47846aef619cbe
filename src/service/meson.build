sources += files(
  'format.c', 'identity.c', 'job.c', 'pool.c', 'queue.c', 'service.c', 'worker.c', 'worker_main.c',
)
