from support import ply, shapes, swatch

from seeds import SEPARATOR


def seeds():
    points, quads = shapes.BOX_CORNERS, shapes.BOX_QUADS
    rgba = ply.scalars("uchar", "red green blue alpha"), [(200, 100, 50, 128), (1, 2, 3, 0)]
    floats = ply.scalars("float", "nx ny nz s t r g b"), [(0, 0, 1, 0.5, 0.5, 1, 0.5, 0)]
    splats = ply.scalars("double", "f_dc_0 f_dc_1 f_dc_2"), [(1, 0, -1)]
    uvs = ["list uchar float texcoord", "short texnumber"], [((0, 0, 1, 0, 1, 1, 0, 1), 0)]
    strips = "tristrips", ["list int int vertex_indices"], [((0, 1, 2, 3, -1, 4, 5, 6),)]
    edges = "edge", ply.scalars("uint", "vertex1 vertex2"), [(0, 7)]
    for encoding in ply.ENCODINGS:
        for elements in (
            [ply.vertices(points, *rgba), ply.faces(quads, *uvs)],
            [ply.faces(quads, *rgba), ply.vertices(points, *floats), strips, edges],
            [ply.vertices(points, *splats)],
        ):
            model = ply.write(*elements, encoding=encoding, comments=["TextureFile side.png"])
            yield model + SEPARATOR + swatch.png(swatch.RED, swatch.BLUE)
    faint = ply.scalars("float", "f_dc_0 f_dc_1 f_dc_2 opacity"), [(1, 0, -1, -9), (0, 0, 0, 2)]
    yield ply.write(ply.vertices(points, *faint))
    yield ply.write(ply.vertices([*shapes.square(4).reshape(-1, 3), (900, 0, 0)]))
