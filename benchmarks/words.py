"""The words' accuracy on written sentences that the head never saw."""

import numpy as np
import pandas as pd
from sklearn.metrics import f1_score

from benchmarks.common import report
from hsdaemon.affect import AXES, EMOTIONS
from hsdaemon.learning.text_corpus import FOLDS, TEST_FOLD, read_sentences
from hsdaemon.learning.words import fit_axes
from hsdaemon.models.heads import WORDS_HEAD, read_head
from hsdaemon.perceivers.text import encode_text, score_text, summarise
from tests.support.data import DATA
from tests.support.sound import use_test_models


def macro_f1(rows, head):
    said = [EMOTIONS[score_text(text, head)[: len(EMOTIONS)].argmax()] for text in rows.text]
    return f"{f1_score(rows.emotion, said, average='macro'):.3f} on {len(rows)}"


def correlations(rows, head):
    """The detectors never saw EmoBank; the axes are fitted again without each fold's documents."""
    summaries = np.array([summarise(encode_text(text), head) for text in rows.text])
    truth = rows[list(AXES)].to_numpy()
    said = np.empty_like(truth)
    for is_held in (rows.fold.to_numpy() == fold for fold in range(FOLDS)):
        weights, offsets = fit_axes(summaries[~is_held], truth[~is_held])
        said[is_held] = summaries[is_held] @ weights + offsets
    return [np.corrcoef(pair)[0, 1] for pair in zip(truth.T, said.T, strict=True)]


def main():
    use_test_models()
    head, table = read_head(WORDS_HEAD), read_sentences(DATA / "text")
    comments = table[(table.fold == TEST_FOLD) & table.emotion.isin(EMOTIONS)]
    dialogue = pd.read_csv(DATA / "text/meld/labels.csv.gz")[::4]
    arousal, pleasure, stance = correlations(table[table.corpus == "emobank"], head)
    report(
        "Words",
        [
            ("EmoBank pleasure r", f"{pleasure:.3f}", "0.68"),
            ("EmoBank arousal r, stance r", f"{arousal:.3f}, {stance:.3f}", ""),
            ("GoEmotions Ekman macro-F1", macro_f1(comments, head), "0.62"),
            ("MELD macro-F1, never trained on", macro_f1(dialogue, head), ""),
        ],
    )


if __name__ == "__main__":
    main()
