sources += files('client.c', 'importer.c', 'parser.c', 'sandbox.c', 'server.c')
