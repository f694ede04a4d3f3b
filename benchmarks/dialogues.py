"""The group's tone from the words alone, on every third dialogue of MELD."""

from collections import Counter

import numpy as np
import pandas as pd
from sklearn.metrics import cohen_kappa_score

from benchmarks.common import report
from hsdaemon.channels.words import Words
from hsdaemon.config.group import Group
from hsdaemon.engine.engine import Engine
from hsdaemon.engine.inputs import Route, Tick
from hsdaemon.group.tone import NEGATIVE, TONES, name_tone
from hsdaemon.models.heads import WORDS_HEAD, read_head
from hsdaemon.perceivers.text import score_text
from hsdaemon.signals import Signal
from hsdrivers.stream import Chunk
from tests.support.data import DATA
from tests.support.sound import use_test_models

STEP_S = 0.5
WINDOW_S = Group().window_s
SIGNAL = Signal("words", "words", tuple(range(len(Words.columns))), labels=Words.columns)


def dialogues():
    """Lines are laid end to end at their own lengths, as MELD's times may run backwards."""
    table = pd.read_csv(DATA / "text/meld/labels.csv.gz").sort_values(["dialogue", "turn"])
    for _, lines in list(table.groupby("dialogue"))[::3]:
        if lines.subject.nunique() > 1:
            lengths = (lines.end - lines.start).clip(STEP_S, 15)
            yield lines.assign(length=lengths, at=np.ceil(lengths.cumsum() / STEP_S) * STEP_S)


def labelled_tone(lines):
    """Apply the rule for naming a tone to the annotators' emotions of the last window's lines."""
    emotions = lines.emotion[lines["at"] > lines["at"].max() - WINDOW_S]
    shares = (emotions == "happiness").mean(), emotions.isin(NEGATIVE).mean()
    return name_tone(*shares, Group().least_share)[0]


def heard_tone(lines, score):
    """Give each speaker's words channel the rows that a perfect transcript would."""
    engine, said, tone = Engine(), {}, None
    people = list(lines.subject.unique())
    for person in people:
        engine.feed(Route(person, person, (SIGNAL,)))
    for line in lines.itertuples():
        row = {"since_s": line.length, "confidence": 1, "count": len(line.text.split())}
        said[line.at, line.subject] = row | dict(
            zip(Words.columns[-10:], score(line.text), strict=True)
        )
    for t in np.arange(0, lines["at"].max() + 2, STEP_S).tolist():
        for person in people:
            row = said.get((t, person), {}) | {"lost": 0}
            values = [[row.get(column, np.nan) for column in Words.columns]]
            engine.feed(Chunk(person, np.array([t]), np.array(values, float)))
            tone = engine.feed(Tick(t, person)).group or tone
    return tone["tone"]


def main():
    use_test_models()
    head = read_head(WORDS_HEAD)
    pairs = [
        (labelled_tone(lines), heard_tone(lines, lambda text: score_text(text, head)) or "unknown")
        for lines in dialogues()
    ]
    truth, said = zip(*pairs, strict=True)
    commonest, count = Counter(truth).most_common(1)[0]
    agreement = np.mean(np.array(truth) == said)
    report(
        f"Tone from words, {len(pairs)} dialogues of MELD",
        [
            ("kappa", f"{cohen_kappa_score(truth, said):.2f}", ""),
            ("agreement", f"{agreement:.0%}; always {commonest}: {count / len(pairs):.0%}", ""),
            *(
                (
                    f"{tone}: labelled, said, both",
                    f"{truth.count(tone)}, {said.count(tone)}, {pairs.count((tone, tone))}",
                    "",
                )
                for tone in TONES
            ),
        ],
    )


if __name__ == "__main__":
    main()
