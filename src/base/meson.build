sources += files(
  'blob.c', 'budget.c', 'buffer.c', 'channel.c', 'child.c', 'digest.c', 'embedded.c', 'error.c',
  'file.c', 'log.c', 'machine.c', 'memory.c', 'parallel.c', 'program.c', 'text.c', 'transform.c',
)
libraries += [dependency('libcrypto'), cc.find_library('unistring')]
