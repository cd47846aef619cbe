import numpy as np
from support import formats


def seeds():
    corners = np.vstack([np.zeros(3), np.eye(3)])
    tetrahedron = corners[[[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]]]
    yield formats.text_stl(tetrahedron)
    yield formats.binary_stl(tetrahedron)
    yield formats.binary_stl(tetrahedron, header=b"solid COLOR=\xff\0\0\xff", count=0)
    for header in (b"COLOR=\xff\0\0\xff", b""):
        yield formats.binary_stl(tetrahedron, header, attributes=[0x801F, 0xFC00, 0, 0x83E0])
