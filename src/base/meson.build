sources += files(
  'blob.c', 'buffer.c', 'channel.c', 'child.c', 'error.c', 'log.c', 'memory.c', 'text.c',
)
