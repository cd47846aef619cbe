from support import ktx2
from support.textured import QUARTERS


def seeds():
    yield from ktx2.SAMPLES.values()
    yield ktx2.uastc(QUARTERS, channel=5, metadata={"KTXorientation": "lu", "KTXswizzle": "bg0r"})
    yield ktx2.plain(QUARTERS, ktx2.BGR8, scheme=ktx2.ZLIB, flags=1)
    yield ktx2.plain(QUARTERS[..., :2], ktx2.RG8, scheme=ktx2.ZSTD)
    yield ktx2.write((8200, 1), [bytes(8200), bytes(4100), bytes(2050)], ktx2.R8, ktx2.ZLIB)
