"""Writes data/images.json. Needs scikit-image 0.16, imageio 2.9 and OpenCV 4.2. The test runs the same cases."""

import json
import os
import tempfile

import cv2  # noqa: F401
import imageio
import numpy as np
from PIL import Image, ImageSequence
from skimage import color, exposure, filters, io, measure, transform, util  # noqa: F401

RECORD = os.path.join(os.path.dirname(os.path.abspath(__file__)), "data", "images.json")
PHOTO = np.random.RandomState(0).randint(0, 256, (9, 15, 3)).astype(np.uint8)
GREY = (PHOTO[..., 0] / 255).astype(np.float32)
MASK = GREY > 0.5

CASES = [
    "transform.resize({}, {}, {})".format(image, shape, options)
    for image in ("PHOTO", "GREY", "MASK")
    for shape, options in [
        ("(4, 7)", ""), ("(3, 5)", "order=0"), ("(3, 5)", "order=0, preserve_range=True"), ("(14.0, 20)", "order=3"),
        ("(14, 20)", "order=1, mode='constant', anti_aliasing=False"), ("(4, 7, 2)", ""),
    ]
] + """\
transform.rescale(PHOTO, 0.4, multichannel=True)
transform.rescale(MASK, 2)
transform.rotate(MASK, 20)
transform.rotate(PHOTO, 20, order=0)
transform.warp(PHOTO, transform.AffineTransform(shear=0.2, rotation=0.1, scale=(1, 2)))
color.rgb2gray(GREY)
color.rgb2grey(np.dstack([PHOTO, PHOTO[..., 0]]))
color.gray2rgb(PHOTO)
filters.gaussian(PHOTO, 1)
exposure.rescale_intensity(PHOTO, out_range=(0, 100))
measure.label(MASK, neighbors=4).astype(int)
util.pad(GREY, 1, 'constant')
saved(io.imsave, GREY[..., None])
saved(io.imsave, PHOTO * 2.0 - 30)
saved(imageio.imwrite, PHOTO / 255)
saved(imageio.imsave, PHOTO[..., 0].astype(np.uint16) * 200).astype(int)
saved(imageio.imwrite, PHOTO, as_gray=True)
frames(lambda path: imageio.mimsave(path, [GREY, GREY[::-1]], fps=5))
frames(lambda path: imageio.mimsave(path, [GREY, GREY[::-1]], 'GIF', duration=[0.5, 1]))
frames(append_frames)
cv2.rectangle(PHOTO.copy(), tuple(np.float32([1.9, 2.5])), (np.float32(7.7), 6), (1, 2, 3))
cv2.circle(PHOTO.copy(), center=tuple(np.float32([4.9, 4.5])), radius=2, color=(1, 2, 3))""".splitlines()


def saved(write, image, **options):
    with tempfile.TemporaryDirectory() as folder:
        write(folder + "/image.png", image)
        return imageio.imread(folder + "/image.png", **options)


def frames(write):
    with tempfile.TemporaryDirectory() as folder:
        write(folder + "/film.gif")
        with Image.open(folder + "/film.gif") as film:
            return [[frame.info["duration"], *frame.size] for frame in ImageSequence.Iterator(film)]


def append_frames(path):
    with imageio.get_writer(path, mode="I", duration=0.3) as writer:
        writer.append_data(GREY)
        writer.append_data(GREY[::-1])


def outcome(case):
    """The dtype and shape, and sums with uneven weights in place of every pixel."""
    found = np.asarray(eval(case))
    weights = np.random.RandomState(0).rand(3, found.size)
    return ["{}{}".format(found.dtype, list(found.shape)), weights.dot(found.ravel()).round(6).tolist()]


if __name__ == "__main__":
    with open(RECORD, "w") as file:
        file.write("{\n" + ",\n".join(json.dumps({case: outcome(case)})[1:-1] for case in CASES) + "\n}\n")
