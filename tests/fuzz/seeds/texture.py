from support import textured


def seeds():
    yield from textured.image_kinds(side=8).values()
