from support import oversized, scenes


def seeds():
    yield oversized.fbx_chain(2, 2)
    yield oversized.fbx_quads(12000)
    yield scenes.collada_chain(2, 2)
