"""The range is the target's, or there is none. The real tracker measures the scale."""

import re
from types import SimpleNamespace

import numpy as np
import pytest

from patchcsk_ros import Box
from patchcsk_ros.pipeline.geometry.depth import DepthImage
from support.encodings import fields, message
from support.rig import Rig, stamp
from support.scenes import picture

FOCAL, WIDTH = 300.0, 0.3


def box_at(metres):
    return Box.around(160, 120, FOCAL * WIDTH / metres, FOCAL * 0.25 / metres)


def pixels_of(box):
    left, top, right, bottom = box.pixel_bounds(320, 240)
    return np.s_[top:bottom, left:right]


class Room:
    """A target before a wall, in pictures and in noisy depth."""

    def __init__(self, wall=3.0, start=1.5, noise=0.005, **settings):
        self.wall, self.noise, self.random = wall, noise, np.random.default_rng(0)
        self.rig = Rig(initial_roi=box_at(start), **settings)
        k = [FOCAL, 0, 159.5, 0, FOCAL, 119.5, 0, 0, 1]
        whole = SimpleNamespace(x_offset=0, y_offset=0, width=0, height=0)
        calibration = {"k": k, "p": [0] * 12, "d": [], "distortion_model": "", "roi": whole}
        self.rig.locator.set_camera_info(
            SimpleNamespace(width=320, height=240, binning_x=0, binning_y=0, **calibration)
        )

    def see(self, metres, spoil=None):
        """The range on the next frame. `spoil` changes its depth, given the target's box."""
        depth, box = np.full((240, 320), self.wall, np.float32), box_at(metres)
        depth[pixels_of(box)] = metres
        depth *= self.random.normal(1, self.noise, depth.shape)
        if spoil:
            spoil(depth, box)
        self.rig.add_depth(message(fields(depth, "32FC1"), stamp(self.rig.frames)))
        position = self.rig.send(picture(box)).sighting.position
        return position and position.z

    def watch(self, ranges, spoil=None):
        return [self.see(metres, spoil) for metres in ranges]

    def read_wall(self, depth, box):
        depth[pixels_of(box)] = self.wall

    def drop_out(self, depth, box):
        """As with a chair, the wall shows between its bars."""
        self.read_wall(depth, box)
        depth[pixels_of(box)][:, ::2] = 0


def reading(metres):
    def spoil(depth, box):
        depth[pixels_of(box)] = metres + 0.001 * depth[pixels_of(box)].std() * depth[0, 0]

    return spoil


def near(ranges, share=0.02):
    return pytest.approx(list(ranges), rel=share)


@pytest.mark.parametrize("wall", [1.6, 3.0])
@pytest.mark.parametrize("fault", [Room.drop_out, Room.read_wall])
@pytest.mark.parametrize("frames", [10, 200])
def test_the_wall_never_stands_in_for_the_target(wall, fault, frames):
    room = Room(wall)
    assert room.watch([1.5] * 10) == near([1.5] * 10)
    assert room.watch([1.5] * frames, lambda *where: fault(room, *where)) == [None] * frames
    assert room.see(1.5) == pytest.approx(1.5, rel=0.02)
    assert room.rig.warnings[0].startswith("no pose")


def test_a_target_that_has_no_depth_from_the_start_does_not_get_the_walls():
    room = Room()
    assert room.watch([1.5] * 10, room.drop_out) == [None] * 10
    assert room.watch([1.5] * 3) == near([1.5] * 3)


@pytest.mark.parametrize("wall", [1.5, 1.55, 1.7])
@pytest.mark.parametrize("pole", [1.0, 1.35])
@pytest.mark.parametrize("columns", [14, 50])
def test_a_pole_that_passes_in_front_never_gives_its_range(wall, pole, columns):
    room = Room(wall)
    room.watch([1.5] * 5)
    found = []
    for left in range(60, 220, 2):
        found.append(
            room.see(1.5, lambda depth, _, at=left: depth[:, at : at + columns].fill(pole))
        )
    given = [metres for metres in found if metres]
    assert given == near([1.5] * len(given))
    assert len(given) == len(found) if columns == 14 else found[-1]


def test_one_who_walks_off_the_wall_without_depth_does_not_keep_its_range():
    room, way = Room(wall=2.04, start=2.0), np.linspace(2.0, 1.2, 60)
    room.watch([2.0] * 10)
    found = zip(room.watch(way, room.read_wall), way, strict=True)
    assert max(metres / true for metres, true in found if metres) < 1.08


@pytest.mark.parametrize("noise", [0.005, 0.03])
@pytest.mark.parametrize("settings", [{}, {"U": 1, "Q": 3}, {"rho": 0}])
def test_a_change_that_the_scale_agrees_with_is_true(noise, settings):
    way = np.r_[np.linspace(1.5, 1.25, 20), np.linspace(1.25, 1.7, 30)]
    assert Room(noise=noise, **settings).watch(way) == near(way)


def test_a_target_that_moves_while_depth_is_out_has_its_new_range_at_once():
    room = Room()
    room.watch([1.5] * 5)
    room.watch(np.linspace(1.5, 2.3, 50), room.drop_out)
    assert room.see(2.3) == pytest.approx(2.3, rel=0.02)


@pytest.mark.parametrize("depths", [[2.0] * 150, [1.2] * 150, np.linspace(1.65, 2.5, 45)])
def test_a_change_that_only_lasts_is_not(depths):
    room = Room()
    room.watch([1.5] * 10)
    assert {room.see(1.5, reading(metres)) for metres in depths} == {None}
    said = re.search(r"([\d.]+)% (farther|nearer) than the ([\d.]+) m", room.rig.warnings[0])
    assert float(said[1]) == pytest.approx(100 * abs(depths[0] / 1.5 - 1), abs=1)
    assert (said[2] == "farther", float(said[3])) == (depths[0] > 1.5, pytest.approx(1.5, abs=0.01))


@pytest.mark.parametrize(("frames", "width"), [(1, 0), (5, 0), (60, WIDTH)])
def test_a_start_on_the_wall_is_mended_after_a_pause(frames, width):
    room = Room(target_width=width)
    room.watch([1.5] * frames, room.read_wall)
    found = room.watch([1.5] * 25)
    assert found[-5:] == near([1.5] * 5)
    assert found.count(None) >= 9


def test_a_glimpse_of_a_hand_at_the_start_does_not_lock_out_a_target_on_the_wall():
    room = Room(wall=1.5)
    room.see(1.5, reading(0.8))
    assert room.watch([1.5] * 45)[-1] == pytest.approx(1.5, rel=0.02)


@pytest.mark.parametrize("metres", [1.32, 1.39, 1.62])
@pytest.mark.parametrize("width", [0, WIDTH])
def test_one_bad_depth_after_a_dropout_is_refused_and_changes_nothing(metres, width):
    room = Room(target_width=width)
    room.watch([1.5] * 20)
    room.watch([1.5] * 30, lambda depth, _: depth.fill(0))
    assert room.see(1.5, reading(metres)) == (pytest.approx(1.5, rel=0.02) if width else None)
    assert room.watch([1.5] * 5) == near([1.5] * 5)


@pytest.mark.parametrize(
    ("box", "slant"), [(Box(130, 20, 60, 200), 0), (Box(0, 0, 60, 50), 0), (box_at(1.5), 0.007)]
)
def test_a_wall_is_known_for_one_also_at_the_frames_edge_and_askew(box, slant):
    depth = np.tile(3 + slant * (np.arange(320, dtype=np.float32) - 160), (240, 1))
    depth[pixels_of(box)][:, ::2] = 0
    assert DepthImage(message(fields(depth, "32FC1"))).around(box).likeliest is None


def test_a_wrong_surface_that_has_lasted_gives_way_to_one_that_moves_with_the_scale():
    room = Room()
    room.watch([1.5] * 90, room.read_wall)
    assert room.watch([1.5] * 30) == [None] * 30
    assert room.watch(np.linspace(1.5, 1.2, 40))[-1] == pytest.approx(1.2, rel=0.02)


def test_depth_that_has_frozen_is_not_believed_once_the_scale_moves():
    room, way = Room(noise=0), np.linspace(1.5, 1.2, 60)
    room.watch([1.5] * 5)

    def freeze(depth, _):
        depth.fill(room.wall)
        depth[pixels_of(box_at(1.5))] = 1.5

    found = zip(room.watch(way, freeze), way, strict=True)
    assert max(metres / true for metres, true in found if metres) < 1.04


@pytest.mark.parametrize("end", [0.9, 2.2])
def test_depth_that_moves_on_smoothly_is_believed_whatever_the_scale_says(end):
    room, way = Room(), np.linspace(1.5, end, 45)
    room.watch([1.5] * 10)
    assert [room.see(1.5, reading(metres)) for metres in way] == near(way)


def test_the_width_stands_in_without_a_step_though_it_is_off():
    room = Room(target_width=1.2 * WIDTH)
    room.watch([1.5] * 10)
    way = np.linspace(1.5, 1.3, 20)
    assert room.watch(way, room.drop_out) == near(way)
