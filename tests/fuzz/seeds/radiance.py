from support import radiance


def seeds():
    light = radiance.directions(4).round() + 1
    for encode in (radiance.flat, radiance.run_length, radiance.old_run_length):
        for orientation in ("-Y +X", "-X +Y"):
            yield radiance.file(light, encode, orientation=orientation)
