def seeds():
    yield b"OFF\n# note\n4 3 0\n0 0 0\n1 0 0\n1 1 0\n0 1 1\n4 0 1 2 3 255 0 0\n2 0 2\n1 3 .5 .5 1\n"
    yield b"STCN4OFF 3 1 0\n" + b"1 2 3 2 0 0 1 1 0 0 1 0 0\n" * 3 + b"3 0 1 2\n"
    yield b"COFF2 0 0\n0 0 0 9 9 9 255\n1e3 1 1 0 0 0 0\n"
