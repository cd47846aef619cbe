from support import textured

from seeds import SEPARATOR

LIBRARY = textured.mtl(
    "Kd 0.5 0.2 0.1\nKs 1\nKe 1 0 0\nNs 250\nd -halo 0.5\nTr 0.5\nPr 0.3\nPm 1\nillum 2",
    "map_Kd -s 2 2 1 -o 0.5 0 -clamp on -mm 0 1 C:\\maps\\a%20b.png",
    'map_d "side.mtl"\nbump a.png -bm 0.5\nnorm a.png\nmap_Ke a.png\nnewmtl other\nKd 0 0 0',
)


def seeds():
    yield textured.square("side.mtl") + b"usemtl other\ns 1\nf -1 -2 -3" + SEPARATOR + LIBRARY
    yield b"v 0 0 0 1 0 0\nv 1 0 0 0 1 0\nv 0 1 0 0 0 1\nvn 0 0 1\nf 1//1 2//1 3//1\nl 1 2 3\np 1\n"
    yield (textured.FACE + textured.CORNERS).encode()
    yield (textured.CORNERS + textured.FACE).encode("utf-16")
    yield (textured.CORNERS + "#MRGB ffff000000ff00ff\n#MRGB ff0000ff\n" + textured.FACE).encode()
    hidden = b"# Blender\n" + textured.mtl("d 0", "map_Kd <UDIM>.png", "map_Ke <UVTILE>.png")
    yield textured.square("side.mtl") + b"usemtl other\nf 1 2 3" + SEPARATOR + hidden
