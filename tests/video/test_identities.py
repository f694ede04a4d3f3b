"""The smiling head and the calm one tell, by their expression, who has which seat."""

import cv2
import numpy as np
import pytest

from hsdaemon.perceivers.video.regions import Region
from hsdaemon.perceivers.video.seating import Seating
from hsdaemon.perceivers.video.tracking import Track
from tests.support.video import calm_head, clip, scene, smiling_head, watch

pytestmark = pytest.mark.usefixtures("models")


def seen(table):
    return table.dropna(subset="quality")


@pytest.mark.parametrize(("name", "across"), [("grid_4", 2), ("grid_6", 3)])
def test_everyone_in_a_gallery_is_found_and_stays_in_their_tile(name, across):
    tables = watch(clip(f"gallery/{name}")[::3], 5)
    assert len(tables) == 2 * across
    for number in range(2 * across):
        table = tables[f"p{number + 1}", "face"]
        assert len(seen(table)) >= 38
        assert set(seen(table).x_px * across // 1280 + across * (seen(table).y_px // 360)) == {
            number
        }


def test_sixteen_faces_are_numbered_row_by_row():
    tile = cv2.resize(clip("head_pose/male", 31)[30], (320, 180), interpolation=cv2.INTER_AREA)
    tables = watch([np.tile(tile, (4, 4, 1))] * 2)
    places = [
        table.x_px.iloc[-1] // 320 + table.y_px.iloc[-1] // 180 * 4 for table in tables.values()
    ]
    assert places == list(range(16))


def test_a_room_has_its_four_people_though_they_are_too_small_to_read():
    tables = watch(clip("head_pose/classroom"), 15)
    assert len(tables) == 4
    assert all(table.quality.max() < 0.4 for table in tables.values())


def test_a_face_printed_on_a_sweater_is_nobody():
    assert list(watch(clip("upper_body/again"), 30)) == [("p1", "face")]


def test_a_passer_by_does_not_get_an_empty_seat_but_its_owner_does():
    calm, smiling = calm_head(), smiling_head()
    frames = [scene((calm, 300))] * 10 + [scene()] * 25
    frames += [scene((smiling, left)) for left in range(-100, 800, 30)]
    frames += [scene((calm, 320))] * 30
    tables = watch(frames)
    assert list(tables) == [("p1", "face")]
    mine = seen(tables["p1", "face"])
    assert mine.loc[1.05:6.45].empty
    assert mine.index[-1] > 9


@pytest.mark.parametrize("in_front", [True, False])
def test_a_face_that_crosses_does_not_carry_the_seat_off(in_front):
    calm, smiling = calm_head(), cv2.resize(smiling_head(), None, fx=1.1, fy=1.1)
    order = 1 if in_front else -1
    frames = [scene((calm, 340))] * 15
    frames += [scene(*[(calm, 340), (smiling, left)][::order]) for left in range(-100, 800, 25)]
    tables = watch(frames)
    assert list(tables) == [("p1", "face")]
    last = tables["p1", "face"].iloc[-8:]
    assert (abs(last.x_px - 400) < 20).all()
    assert (last.happiness_probability < 0.5).all()


@pytest.mark.parametrize(
    ("source", "people"),
    [
        ({"person": "ann"}, ["ann", "p2"]),
        ({"person": "p2"}, ["p2", "p3"]),
        ({"people": ["a"]}, ["a"]),
    ],
)
def test_a_newcomer_elsewhere_is_not_the_one_who_left(source, people):
    frames = [scene((calm_head(), 100))] * 5 + [scene((smiling_head(), 550))] * 25
    tables = watch(frames, source=source)
    assert [person for person, _ in tables] == people
    assert seen(tables[people[0], "face"]).index[-1] < 0.5


def test_listed_people_are_seated_only_once_all_are_in_view():
    right = (smiling_head(), 550)
    frames = [scene(right)] * 12 + [scene((calm_head(), 100), right)] * 25
    tables = watch(frames, source={"people": ["ann", "bob"]})
    assert seen(tables["ann", "face"]).x_px.max() < 300 < seen(tables["bob", "face"]).x_px.min()


def test_the_face_in_the_foreground_is_the_configured_person():
    small = cv2.resize(smiling_head(), None, fx=0.55, fy=0.55)
    tables = watch([scene((small, 100), (calm_head(), 500))] * 2)
    assert tables["p1", "face"].x_px.min() > 500


def test_seats_outlast_a_change_of_resolution():
    picture = scene((smiling_head(), 100), (calm_head(), 500))
    tables = watch([picture] * 2 + [cv2.resize(picture, None, fx=2, fy=2)] * 2)
    assert [len(seen(table)) for table in tables.values()] == [4, 4]


def test_guests_keep_the_order_of_the_whole_picture():
    boxes = Region(300, 130, 150), Region(900, 240, 150), Region(300, 450, 150)
    seating = Seating(["p1"], iter(["p2", "p3"]))
    seating.update(0, [Track(box, 0, "a mesh", box, 0) for box in boxes])
    assert [seat.place for seat in seating.seats] == list(boxes)
