sources += files(
  'cost.c', 'effects_dir.c', 'encoder.c', 'encoder_main.c', 'format.c', 'identity.c', 'job.c',
  'pool.c', 'pool_slot.c', 'queue.c', 'service.c', 'shares.c', 'worker.c', 'worker_main.c',
)
