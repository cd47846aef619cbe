sources += files('importer.c', 'parser.c', 'sandbox.c', 'server.c')
