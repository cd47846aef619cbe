sources += files('importer.c', 'job.c', 'sandbox.c', 'server.c')
