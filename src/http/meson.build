sources += files('exchange.c', 'listener.c', 'multipart.c', 'reply.c', 'server.c', 'watch.c')
libraries += dependency('libmicrohttpd')
