sources += files(
  'asset.c', 'blob.c', 'buffer.c', 'channel.c', 'child.c', 'digest.c', 'error.c', 'file.c', 'log.c',
  'machine.c', 'memory.c', 'text.c',
)
libraries += dependency('libcrypto')
