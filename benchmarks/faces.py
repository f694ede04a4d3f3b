"""The expression model on stills and clips that it never saw, and the blendshapes' referee."""

import json
import os
import tempfile
from pathlib import Path

import av
import numpy as np

from benchmarks.common import report
from hsdaemon.affect import EMOTIONS
from hsdaemon.analysis.analyze import analyze
from hsdaemon.config.file import Config
from hsdaemon.learning.expression.portraits import see
from hsdaemon.learning.expression.stills import read_voted
from hsdaemon.perceivers.video.expression import ExpressionModel
from tests.support.data import DATA
from tests.support.files import table
from tests.support.video import all_models, blendshape_errors, clip

COMMON = ("neutral", "happiness", "surprise", "sadness", "anger")
REFEREED = (
    "expressive/woman_close_up",
    "head_pose/male",
    "ravdess/01-01-07-02-02-01-01",
    "upper_body/again",
)


def mean_recall(truth, told, emotions=EMOTIONS):
    return np.mean([(told[truth == name] == name).mean() for name in emotions if name in truth])


def with_interval(score, truth, told):
    """Give a score with its 95 % interval, resampling the items."""
    draws = np.random.default_rng(0).integers(len(truth), size=(2000, len(truth)))
    low, high = np.percentile([score(truth[draw], told[draw]) for draw in draws], [2.5, 97.5])
    return f"{100 * score(truth, told):.1f} % ({100 * low:.0f} to {100 * high:.0f})"


def accuracy(truth, told):
    return np.mean(truth == told)


def common_recall(truth, told):
    return mean_recall(truth, told, COMMON)


def stills():
    test, model = read_voted(DATA)["test"], ExpressionModel()
    seen, truth = list(zip(*see(test), strict=True)), test.emotions
    quiet, speaking = (
        np.array([EMOTIONS[model.read(*view, speaking=mode).argmax()] for view in seen])
        for mode in (False, True)
    )
    recalls = (f"{name} {np.mean(quiet[truth == name] == name):.0%}" for name in EMOTIONS)
    report(
        f"{len(truth)} FER+ stills",
        [
            ("accuracy", with_interval(accuracy, truth, quiet), "82 %"),
            ("mean recall of five", with_interval(common_recall, truth, quiet), "78 %"),
            ("recall", ", ".join(recalls), ""),
            ("accuracy with the mouth hidden", with_interval(accuracy, truth, speaking), ""),
        ],
    )


def keep_only(kind, path, copy):
    """Copy a clip's pictures or its sound, untouched. Give None if it has none."""
    with av.open(path) as source:
        if not (streams := getattr(source.streams, kind)):
            return None
        with av.open(copy, "w") as target:
            stream = target.add_stream_from_template(streams[0])
            for packet in source.demux(streams[0]):
                if packet.dts is not None:
                    packet.stream = stream
                    target.mux(packet)
    return copy


def emotion_in(path, folder):
    if error := analyze(path, folder, Config(), with_report=False).error:
        raise RuntimeError(error)
    return json.loads((folder / "summary.json").read_text())["people"]["p1"]["emotion"] or ""


def clips(folder):
    rows = []
    for labels in sorted((DATA / "video").glob("*_av/labels.csv")):
        for row in table(labels):
            if row["emotion"] in EMOTIONS:
                path = labels.parent / row["file"]
                face = emotion_in(keep_only("video", path, folder / "face.mp4"), folder)
                sound = keep_only("audio", path, folder / "voice.m4a")
                heard = (
                    [emotion_in(file, folder) for file in (sound, path)] if sound else ["-", face]
                )
                rows.append([labels.parent.name, row["emotion"], face, *heard])
    corpus, truth, face, voice, both = np.array(rows).T
    # The voice model was trained on the RAVDESS actor's voice.
    groups = {"all": truth != "", "with sound": voice != "-", "not RAVDESS": corpus != "ravdess_av"}
    for group, chosen in groups.items():
        told = {"face": face, "voice": voice, "both": both}
        report(
            f"{chosen.sum()} acted clips, {group}: mean recall",
            [
                (name, with_interval(mean_recall, truth[chosen], emotions[chosen]), "60 %")
                for name, emotions in told.items()
                if "-" not in emotions[chosen]
            ],
        )
    others = face[truth != "surprise"]
    print(f"\nOf {len(others)} other talking faces, {sum(others == 'surprise')} read as surprised.")


def blendshapes():
    errors = np.concatenate([blendshape_errors(clip(name)[::3]) for name in REFEREED])
    report(
        f"Blendshapes against mediapipe, {len(errors)} frames",
        [
            ("mean difference", f"{errors.mean():.4f}", "0.02"),
            ("values within 0.02", f"{np.mean(errors <= 0.02):.2%}", ""),
            ("largest difference", f"{errors.max():.3f}", ""),
        ],
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["HSDAEMON_MODELS"] = str(all_models(Path(scratch, "models")))
        stills()
        blendshapes()
        clips(Path(scratch))
