from support import oversized, scenes, shapes, threeds


def seeds():
    yield oversized.fbx_chain(2, 2)
    yield oversized.fbx_quads(12000)
    yield scenes.collada_chain(2, 2)
    square = [(0, 0, 0), (9, 0, 0), (9, 9, 0), (0, 9, 0)]
    holes = [[(x, 1, 0), (x + 1, 1, 0), (x, 2, 0)] for x in (1, 4)]
    yield scenes.collada_with_holes(square, *holes).replace(b" 1</color>", b" </color>")
    yield scenes.binary_fbx((b"P", [b"S\1\0\0\0a", b"Z\2", b"B\1"]))
    box = threeds.mesh("a", shapes.box(), {"red": [0]}, group=1)
    yield threeds.write(threeds.material("red"), box, nodes=[threeds.node("a")] * 2)
