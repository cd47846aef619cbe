sources += files('broker.c', 'match.c', 'resolver.c')
