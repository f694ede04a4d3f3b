"""Gallery views composed from acted clips. They are no meetings, and test the plumbing only.

Clips are grouped by their corpus's own emotion and intensity. The four signers have no label;
calling them calm is model-labelled. The rooms were fixed before anything was tuned.
"""

import math
from fractions import Fraction
from functools import cache, lru_cache
from itertools import cycle
from random import Random
from typing import NamedTuple

import av
import cv2
import numpy as np

from tests.support.data import DATA

WIDTH, HEIGHT, SOUND_HZ = 1280, 720, 16_000
TONES = ("positive", "negative", "mixed", "neutral")
LISTENING_SPEED = 1 / 8
BETWEEN_TURNS_S = 0.2


class Clip(NamedTuple):
    name: str
    emotion: str
    zoom: float = 1.0
    """Of the tile's height, so that all faces are of a like size."""
    top: float = 0.0
    """The share of the picture that is cut off above."""


HAPPY = [
    Clip("mead_av/W036_level_3_happy_007", "happiness"),
    Clip("mead_av/W040_level_3_happy_029", "happiness"),
    Clip("mead_av/M003_happy_silent", "happiness", 0.7),
]
UNHAPPY = [
    Clip("mead_av/M030_level_3_angry_016", "anger"),
    Clip("mead_av/M030_level_3_sad_001", "sadness"),
    Clip("ravdess/01-01-07-02-02-01-01", "disgust", 1.2, 0.1),
    Clip("mead_av/M030_sad_silent", "sadness", 0.7),
    Clip("mead_av/x3_fear_silent", "fear", 0.7),
]
CALM = [
    Clip("mead_av/W015_level_1_neutral_030", "neutral"),
    Clip("cremad_av/1001_DFA_NEU_XX", "neutral", 1.2),
    *(
        Clip(f"upper_body/{word}", "neutral", 2.0, 0.02)
        for word in ("again", "milk", "book", "want")
    ),
]
FAINTLY_HAPPY = [
    Clip("mead_av/M003_level_1_happy_024", "happiness"),
    Clip("cremad_av/1001_DFA_HAP_XX", "happiness", 1.2),
]
FAINTLY_UNHAPPY = [
    Clip("mead_av/M003_level_1_disgusted_015", "disgust"),
    Clip("cremad_av/1001_DFA_ANG_XX", "anger", 1.2),
    Clip("cremad_av/1001_DFA_DIS_XX", "disgust", 1.2),
    Clip("cremad_av/1001_DFA_FEA_XX", "fear", 1.2),
    Clip("cremad_av/1001_DFA_SAD_XX", "sadness", 1.2),
]


class Seat(NamedTuple):
    cuts: tuple[tuple[float, Clip | None], ...]
    """From when each clip is shown. None is an empty tile."""
    phase_s: float = 0.0

    def clip_at(self, t):
        return [clip for start, clip in self.cuts if start <= t][-1]


class Turn(NamedTuple):
    seat: int
    start: float
    end: float


class Room(NamedTuple):
    seats: list[Seat]
    length_s: float
    tone: str | None = None
    sound: str = "none"
    """With "listening" the others barely move during a turn; with "mouthing" they talk unheard."""


def tone_rooms(count=24, happy=HAPPY, unhappy=UNHAPPY, seed=9):
    """A third of a positive or negative room is calm; a mixed one is split down the middle."""
    random, rooms = Random(seed), []
    for number in range(count):
        tone, size = TONES[number % 4], 3 + number % 7
        calm, half = size // 3, size // 2
        shares = {
            "positive": (size - calm, 0, calm),
            "negative": (0, size - calm, calm),
            "mixed": (half, half, size % 2),
            "neutral": (0, 0, size),
        }[tone]
        clips = []
        for pool, wanted in zip((happy, unhappy, CALM), shares, strict=True):
            drawn = cycle(random.sample(pool, len(pool)))
            clips += [next(drawn) for _ in range(wanted)]
        random.shuffle(clips)
        seats = [Seat(((0, clip),), random.uniform(0, 10)) for clip in clips]
        rooms.append(Room(seats, 15, tone, ("none", "listening", "mouthing")[number % 3]))
    return rooms


def faint_rooms():
    """Weak portrayals, and those of unstated intensity, are drawn as well."""
    return tone_rooms(12, HAPPY + FAINTLY_HAPPY, UNHAPPY + FAINTLY_UNHAPPY, seed=10)


def change_rooms():
    """Each tile cuts twice, to another actor: between calm, happy and unhappy in any order."""
    random, rooms = Random(11), []
    for size in (3, 4, 5, 6):
        seats = []
        for _ in range(size):
            clips = [random.choice(pool) for pool in random.sample((HAPPY, UNHAPPY, CALM[:2]), 3)]
            starts = (0, random.uniform(7, 12), random.uniform(18, 23))
            seats.append(Seat(tuple(zip(starts, clips, strict=True)), random.uniform(0, 10)))
        rooms.append(Room(seats, 30))
    return rooms


def turns_of(room):
    """Those whose clips have sound speak them in turn."""
    speakers = [n for n, seat in enumerate(room.seats) if len(sound_of(seat.clip_at(0)))]
    turns, start = [], 0.5
    for seat in cycle(speakers if room.sound != "none" else ()):
        end = start + len(sound_of(room.seats[seat].clip_at(0))) / SOUND_HZ
        if end > room.length_s:
            break
        turns.append(Turn(seat, start, end))
        start = end + BETWEEN_TURNS_S
    return turns


@cache
def sound_of(clip):
    if clip is None:
        return np.zeros(0, np.float32)
    with av.open(DATA / "video" / f"{clip.name}.mp4") as container:
        if not container.streams.audio:
            return np.zeros(0, np.float32)
        resampler = av.AudioResampler("fltp", "mono", SOUND_HZ)
        frames = [part for f in container.decode(audio=0) for part in resampler.resample(f)]
    sound = np.concatenate([frame.to_ndarray()[0] for frame in frames])
    return 0.5 * sound / abs(sound).max()


@lru_cache(12)
def _tiles(clip, width, height):
    """Give a clip's frames, fitted to a tile, and their rate."""
    tiles = []
    with av.open(DATA / "video" / f"{clip.name}.mp4") as container:
        for frame in container.decode(video=0):
            scale = clip.zoom * height / frame.height
            picture = frame.to_ndarray(format="rgb24")
            picture = cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
            rows, columns = picture.shape[:2]
            shift = [[1, 0, (width - columns) // 2], [0, 1, -round(clip.top * rows)]]
            tiles.append(cv2.warpAffine(picture, np.float32(shift), (width, height)))
        return tiles, float(container.streams.video[0].guessed_rate)


def tile_at(room, x, y):
    columns = math.ceil(math.sqrt(len(room.seats)))
    return int(y // (HEIGHT // columns) * columns + x // (WIDTH // columns))


def picture_of(room, t, turns=()):
    columns = math.ceil(math.sqrt(len(room.seats)))
    width, height = WIDTH // columns, HEIGHT // columns
    picture = np.full((HEIGHT, WIDTH, 3), 30, np.uint8)
    for number, seat in enumerate(room.seats):
        if (clip := seat.clip_at(t)) is None:
            continue
        tiles, rate_hz = _tiles(clip, width, height)
        speed = LISTENING_SPEED if room.sound == "listening" else 1
        spoken = [t - start for who, start, end in turns if who == number and start <= t < end]
        place = round(rate_hz * (spoken[0] if spoken else seat.phase_s + speed * t))
        place %= 2 * len(tiles)
        top, left = height * (number // columns), width * (number % columns)
        to_and_fro = min(place, 2 * len(tiles) - 1 - place)
        picture[top : top + height, left : left + width] = tiles[to_and_fro]
    return picture


def sound_track(room):
    sound = np.random.default_rng(0).normal(0, 0.001, round(room.length_s * SOUND_HZ))
    for seat, start, _ in turns_of(room):
        speech = sound_of(room.seats[seat].clip_at(0))
        sound[round(start * SOUND_HZ) :][: len(speech)] += speech
    return sound.astype(np.float32)


def write_room(path, room, rate_hz=15, preset="ultrafast"):
    turns = turns_of(room)
    with av.open(path, "w") as container:
        video = container.add_stream("libx264", rate_hz, {"preset": preset})
        video.cctx.width, video.cctx.height, video.cctx.thread_count = WIDTH, HEIGHT, 1
        if room.sound != "none":
            audio = container.add_stream("aac", SOUND_HZ, layout="mono")
            frame = av.AudioFrame.from_ndarray(sound_track(room)[None], "fltp", "mono")
            frame.sample_rate, frame.pts, frame.time_base = SOUND_HZ, 0, Fraction(1, SOUND_HZ)
            container.mux(audio.encode(frame) + audio.encode())
        for number in range(round(room.length_s * rate_hz)):
            planes = cv2.cvtColor(picture_of(room, number / rate_hz, turns), cv2.COLOR_RGB2YUV_I420)
            container.mux(video.encode(av.VideoFrame.from_ndarray(planes, "yuv420p")))
        container.mux(video.encode())
    return path
