sources += files('exchange.c', 'listener.c', 'multipart.c', 'reply.c', 'server.c')
libraries += dependency('libmicrohttpd')
