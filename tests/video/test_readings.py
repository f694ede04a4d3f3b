import cv2
import numpy as np
import pytest

from hsdaemon.channels.base import LEAST_QUALITY
from hsdaemon.perceivers.video.pace import Pace
from hsdaemon.perceivers.video.speech import Lips
from tests.support.video import REFEREE, blendshape_errors, clip, watch


def face(frames, rate_hz=10):
    return watch(frames, rate_hz)["p1", "face"]


def test_blendshapes_match_the_mediapipe_package(models):
    if not REFEREE.exists():
        pytest.skip("the mediapipe referee is absent; .ci/fetch/mediapipe.sh installs it")
    errors = blendshape_errors(clip("ravdess/01-01-07-02-02-01-01")[::6])
    assert errors.max() < 0.02


def test_a_smile_is_happiness_and_a_calm_face_is_neutral(models):
    assert face(clip("head_pose/male")[::3]).happiness_probability.mean() > 0.8
    assert face(clip("upper_body/again")[::6]).neutral_probability.mean() > 0.6


def test_head_angles_have_their_documented_signs(models):
    turned_left = clip("head_pose/female")[7]
    assert face([turned_left]).yaw_deg.item() < -15
    assert face([turned_left[:, ::-1].copy()]).yaw_deg.item() > 15
    clockwise = cv2.getRotationMatrix2D((250, 100), -20, 1)
    tilted = cv2.warpAffine(clip("head_pose/male")[30], clockwise, (480, 270))
    assert face([tilted]).tilt_deg.item() == pytest.approx(20, abs=4)
    assert face(clip("ravdess/01-01-07-02-02-01-01")[60:61]).pitch_deg.item() < -10


def _masked(picture):
    return cv2.rectangle(picture.copy(), (205, 103), (295, 150), (170, 190, 210), -1)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda picture: cv2.GaussianBlur(picture, (0, 0), 5),
        lambda picture: picture // 10,
        lambda picture: cv2.add(picture, (170, 170, 170, 0)),
        lambda picture: picture[:100],
        _masked,
    ],
    ids=["blurred", "dark", "glaring", "half outside", "masked"],
)
def test_a_spoilt_face_is_not_trusted(models, spoil):
    picture = clip("head_pose/male")[30]
    qualities = face([picture, picture, *[spoil(picture)] * 3]).quality.fillna(0)
    assert qualities.iloc[0] > 0.9
    assert qualities.iloc[-1] < LEAST_QUALITY


def test_a_tiny_face_is_found_but_not_trusted(models):
    tiny = cv2.resize(clip("head_pose/male")[30], (106, 60), interpolation=cv2.INTER_AREA)
    assert face([tiny]).quality.item() < LEAST_QUALITY


def test_a_hand_over_the_face_is_seen_and_lowers_its_quality(models):
    tables = watch([clip("expressive/woman_close_up", 170)[160]] * 2, posture=True)
    assert tables["p1", "posture"].hand_at_face.item() == 1
    assert tables["p1", "face"].quality.iloc[-1] < 0.7


def test_signing_is_movement_and_hands_before_the_chest_close_the_posture(models):
    frames = clip("upper_body/again")
    signing = watch(frames, 30, posture=True)["p1", "posture"]
    still = watch([frames[0]] * 17, posture=True)["p1", "posture"]
    assert signing.movement_share.max() > 0.08
    assert still.movement_share.max() == 0
    assert signing.openness_ratio.min() < still.openness_ratio.min() - 0.2


def test_speech_is_told_from_a_mouth_that_opens_once():
    def speaks(gaps):
        lips = Lips()
        return [lips.are_speaking(number / 10, gap) for number, gap in enumerate(gaps)]

    assert all(speaks([0.0, 0.05, 0.01, 0.04] * 4)[4:])
    assert not any(speaks([0, 0, 0.08, 0.15, 0.151, 0.15, 0.152, 0.15, 0.05, 0, 0]))


@pytest.mark.parametrize(("frames_hz", "readings"), [(7, 70), (15, 100), (24, 100), (59.94, 100)])
def test_the_pace_is_ten_readings_a_second_or_every_frame(frames_hz, readings):
    pace = Pace(10)
    times = 5000 + np.arange(round(10 * frames_hz)) / frames_hz
    assert sum(map(pace.is_due, times)) == pytest.approx(readings, abs=1)
