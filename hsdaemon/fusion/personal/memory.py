"""All that is known of a participant, as data that outlasts their seat."""

from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field

from hsdaemon.affect import AXES, EMOTIONS
from hsdaemon.config.section import Name
from hsdaemon.signals import Kind

MOST_LABELS = 200
"""For each axis and each channel. The oldest make way."""
BINS = 21
_ON_ELECTRODES = (Kind.EDA, Kind.EMG, Kind.EEG)

Axis = Annotated[str, Field(pattern=f"^({'|'.join(AXES)})$")]
Number = Annotated[float, Field(ge=-1e12, le=1e12)]
Seconds = Annotated[float, Field(ge=0, le=1e12)]
Logits = Annotated[list[Number], Field(min_length=len(EMOTIONS), max_length=len(EMOTIONS))]
Emotion = Annotated[int, Field(ge=0, lt=len(EMOTIONS))]
RatingExample = tuple[Number, Number, dict[str, Number]]
"""The time since the self-report before, the estimate's error, and the inputs to the weights."""
EmotionExample = tuple[Emotion, Logits]
"""The place of the reported emotion, and what the channel had made of it."""


class _Data(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Preferences(_Data):
    """How a participant is to be read. None of them turns on what the configuration leaves off."""

    ignore: list[Name] = []
    """Channels that mislead for this person, such as a paced heart."""
    learn: bool = True
    prior: bool = True


class ChannelMemory(_Data):
    """A channel's baselines, which fit only a signal of the same kind and unit."""

    kind: str
    unit: str
    parts: dict[str, list[Number]]


class Memory(_Data):
    """What a profile holds."""

    is_profile: bool = False
    """False for what is only carried over a crash."""
    preferences: Preferences = Preferences()
    baselines: dict[str, ChannelMemory] = {}
    mood: dict[Axis, tuple[Number, Seconds]] = {}
    """The level, and the time behind it."""
    axis_histograms: dict[
        Axis, Annotated[list[Seconds], Field(min_length=BINS, max_length=BINS)]
    ] = {}
    emotion_histogram: dict[str, Seconds] = {}
    ratings: dict[Axis, Annotated[list[RatingExample], Field(max_length=MOST_LABELS)]] = {}
    emotions: dict[str, Annotated[list[EmotionExample], Field(max_length=MOST_LABELS)]] = {}

    def on_another_day(self) -> Self:
        """Leave out the mood, and the levels that change whenever electrodes are put on."""
        lasting = {n: own for n, own in self.baselines.items() if own.kind not in _ON_ELECTRODES}
        return self.model_copy(update={"baselines": lasting, "mood": {}})
