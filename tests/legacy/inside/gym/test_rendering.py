import math

import numpy as np
import PIL.Image
import pytest
from gym.envs.classic_control import rendering

RED, WHITE, BLACK = [255, 0, 0], [255, 255, 255], [0, 0, 0]
SQUARE = [(-1, -1), (-1, 1), (1, 1), (1, -1)]


@pytest.fixture
def viewer():
    viewer = rendering.Viewer(200, 100)
    viewer.set_bounds(-10, 10, -5, 5)
    return viewer


def at(frame, x, y):
    return frame[round(50 - 10 * y), round(100 + 10 * x)].tolist()


def test_transforms_act_in_the_order_added_with_y_up(viewer):
    square = rendering.FilledPolygon(SQUARE)
    square.set_color(1, 0, 0)
    square.add_attr(rendering.Transform(translation=(3, 0)))
    turn = rendering.Transform()
    square.add_attr(turn)
    viewer.add_geom(square)
    assert at(viewer.render(return_rgb_array=True), 3, 0) == RED
    turn.set_rotation(math.pi / 2)
    frame = viewer.render(return_rgb_array=True)
    assert (frame.shape, frame.dtype, at(frame, 0, 3), at(frame, 3, 0)) == ((100, 200, 3), np.uint8, RED, WHITE)


def test_drawn_shapes_last_one_frame(viewer):
    viewer.draw_circle(2, filled=False, linewidth=3, color=(1, 0, 0))
    viewer.draw_line((-9, -4), (9, -4))
    frame = viewer.render(return_rgb_array=True)
    assert (at(frame, 2, 0), at(frame, 0, 0), at(frame, 5, -4)) == (RED, WHITE, BLACK)
    assert viewer.render(return_rgb_array=True).min() == 255


def test_a_compound_shares_its_colour_and_alpha_blends(viewer):
    rod = rendering.make_capsule(4, 2)
    rod._color.vec4 = (1, 0, 0, 0.5)
    viewer.add_geom(rod)
    frame = viewer.render(return_rgb_array=True)
    assert at(frame, 4.7, 0) == at(frame, -0.7, 0) == pytest.approx([255, 127, 127], abs=1)
    assert at(frame, 4.9, 0.9) == WHITE


def test_a_stippled_line_has_gaps(viewer):
    viewer.draw_line((-8, 0), (8, 0)).add_attr(rendering.LineStyle(0x00FF))
    assert (viewer.render(return_rgb_array=True)[50, 20:180, 0] == 0).mean() == pytest.approx(0.5, abs=0.02)


def test_an_image_stays_upright(viewer, tmp_path):
    PIL.Image.fromarray(np.array([[RED, BLACK], [BLACK, BLACK]], np.uint8)).save(tmp_path / "corner.png")
    image = rendering.Image(tmp_path / "corner.png", 4, 4)
    image.set_color(1, 1, 1)
    viewer.add_geom(image)
    frame = viewer.render(return_rgb_array=True)
    assert (at(frame, -1.5, 1.5), at(frame, -1.5, -1.5), at(frame, 3, 0)) == (RED, BLACK, WHITE)


def test_a_shape_of_the_users_own_may_call_opengl(viewer):
    from pyglet import gl

    class Wedge(rendering.Geom):
        def render1(self):
            gl.glColor3f(1, 0, 0)
            gl.glBegin(gl.GL_TRIANGLE_FAN)
            for x, y in [(0, 0), (4, 0), (0, 4)]:
                gl.glVertex2f(x, y)
            gl.glEnd()

    viewer.add_geom(Wedge())
    frame = viewer.render(return_rgb_array=True)
    assert (at(frame, 1, 1), at(frame, 3, 3)) == (RED, WHITE)


def test_the_rest_of_pyglet_is_refused_by_name():
    import pyglet

    with pytest.raises(AttributeError, match=r"pyglet\.gl\.glLightfv.*pyglet<2"):
        _ = pyglet.gl.glLightfv
    with pytest.raises(ImportError, match=r"pyglet\.app"):
        from pyglet import app  # noqa: F401
