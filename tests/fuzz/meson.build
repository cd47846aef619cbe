executable('fuzz', 'fuzz.c', 'package.c', dependencies: core, link_args: '-fsanitize=fuzzer')
executable('requests', 'requests.c', dependencies: core, link_args: '-fsanitize=fuzzer')
