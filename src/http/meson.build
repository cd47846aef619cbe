sources += files('exchange.c', 'listener.c', 'multipart.c', 'server.c', 'watchdog.c')
libraries += dependency('libmicrohttpd')
