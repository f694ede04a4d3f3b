"""``train`` and ``evaluate`` for the direction of change between adjacent windows."""

from pathlib import Path

import numpy as np

from hsdaemon.affect import AXES
from hsdaemon.analysis.report import markup
from hsdaemon.channels.base import STEP_HZ
from hsdaemon.config.lexicon import Lexicon, with_overrides
from hsdaemon.config.trend import Trend
from hsdaemon.config.trend_model import (
    FORMAT,
    LONGEST_S,
    SOURCES,
    Method,
    TrendModel,
    read_model,
    uses_words,
)
from hsdaemon.dsp.kernel import Floats
from hsdaemon.errors import ConfigError
from hsdaemon.learning.labels import LabelError
from hsdaemon.learning.request import Request
from hsdaemon.learning.results import REPORT, write_findings, write_model
from hsdaemon.learning.study import Study
from hsdaemon.learning.trend.ablation import arms_of, hits_of, predict, run_arms
from hsdaemon.learning.trend.fitting import fit_learner
from hsdaemon.learning.trend.marks import Marks, as_markdown, as_rows, mark
from hsdaemon.learning.trend.pairs import Pairs, find_pairs, join, look
from hsdaemon.learning.trend.views import view
from hsdaemon.perceivers.catalogue import WORDS

MODEL = "trend.json"
USUAL_METHODS: tuple[Method, ...] = ("estimates", "features", "measures")
USUAL_CHANGE = 0.1
LEAST_PAIRS, LEAST_GROUPS = 20, 3
GIVEN = "the given model"


def run(study: Study, request: Request) -> list[str]:
    """Write the scores, the report and, if it is wanted, the best method's model."""
    given = read_model(request.model) if request.model else None
    methods, settings, change = _read_options(request, given)
    if any(map(uses_words, methods)):
        WORDS.paths()
    pairs, lexicon = _find_pairs(study, settings, change), with_overrides(settings.lexicon)
    if request.shuffle:
        random = np.random.default_rng(request.seed)
        pairs = pairs._replace(directions=random.permutation(pairs.directions))
    if given:
        hits = run_arms(pairs, (), lexicon) | {GIVEN: _try_model(given, pairs, lexicon)}
    else:
        hits = run_arms(pairs, arms_of(methods), lexicon)
    marks = mark(pairs, hits)
    lead = (
        f"Percent of directions right, with 95 % intervals over {len(set(pairs.groups))} "
        f"{study.leave_out}{'' if given else ' left out in turn'}. Chance is 50. Windows last "
        f"{settings.window_s:g} s, and ratings differ by over {change:.0%} of the scale."
        + " The labels were shuffled."
        * request.shuffle
    )
    _write_findings(
        request.out, lead, marks, study.notes, window_s=settings.window_s, change=change
    )
    lines = [lead, *as_markdown("Method", marks), f"The report is {request.out / REPORT}"]
    if request.wants_model:
        best = max(methods, key=lambda method: float(np.nanmean(hits[method])))
        if not any(score.low > 50 for score in marks.accuracy[best].values()):
            study.notes.append(f"{best} is not clearly better than chance on any axis")
        lines += _write_model(request.out, best, pairs, settings)
    return lines


def _read_options(request: Request, given: TrendModel | None) -> tuple[list[Method], Trend, float]:
    if request.classes:
        raise ConfigError("--class does not go with --target trend, which learns from ratings")
    if given and (request.methods or request.window_s not in (None, given.window_s)):
        raise ConfigError(f"{request.model} has its method and its window already")
    if unknown := [name for name in request.methods if name not in SOURCES]:
        raise ConfigError(f"{unknown[0]!r} is no method for trends; use {', '.join(SOURCES)}")
    source = given or request.config.trend
    window_s = source.window_s if request.window_s is None else request.window_s
    if not 1 <= window_s <= LONGEST_S or window_s * STEP_HZ % 1:
        raise ConfigError(f"--window-s should be 1 to {LONGEST_S} in halves, not {window_s:g}")
    change = USUAL_CHANGE if request.change is None else request.change
    if not 0 <= change < 1:
        raise ConfigError(f"--change is a share of the scale, such as 0.1 or 0.2, not {change:g}")
    methods = [given.method] if given else [m for m in SOURCES if m in request.methods]
    return methods or [*USUAL_METHODS], Trend(window_s=window_s, lexicon=source.lexicon), change


def _find_pairs(study: Study, settings: Trend, change: float) -> Pairs:
    """Keep the pairs that have signal, on the axes that have enough of them."""
    config, window_s = study.config.model_copy(update={"trend": settings}), settings.window_s
    pairs = join(
        [
            find_pairs(s.group, s.t, s.columns, s.ratings, window_s=window_s, change=change)
            for s in study.observe(look, STEP_HZ, config)
        ]
    )
    changes = [column for name, column in pairs.columns.items() if " " not in name]
    directions = pairs.directions * np.isfinite(changes).any(axis=0).reshape(-1, 1)
    if silent := int(pairs.directions.any(axis=1).sum() - directions.any(axis=1).sum()):
        study.notes.append(f"{silent} pairs are left out: no channel has signal in both windows")
    counts = []
    for axis, own in zip(AXES, directions.T, strict=True):
        count, groups = np.count_nonzero(own), len(set(pairs.groups[own != 0]))
        if count and (count < LEAST_PAIRS or groups < LEAST_GROUPS):
            counts.append(f"{axis} has only {count} pairs from {groups} {study.leave_out}")
            own[:] = 0
    if not (is_kept := directions.any(axis=1)).any():
        raise LabelError(
            f"too few labels: a trend needs {LEAST_PAIRS} pairs of adjacent {window_s:g} s windows "
            f"from {LEAST_GROUPS} {study.leave_out}, with signal, and with ratings that differ by "
            f"over {change:.0%} of the scale; {', '.join(counts) or 'there is none'}"
        )
    study.notes += [f"{count}, and is left out" for count in counts]
    columns = {name: column[is_kept] for name, column in pairs.columns.items()}
    return Pairs(pairs.groups[is_kept], directions[is_kept], columns)


def _try_model(model: TrendModel, pairs: Pairs, lexicon: Lexicon) -> Floats:
    rises = predict(model.learners, view(pairs, model.method, lexicon))
    if np.isnan(rises).all():
        kinds = {name.partition(".")[0] for learner in model.learners for name in learner.first}
        raise ConfigError(
            f"the model was made for other features: it reads {', '.join(sorted(kinds))}, "
            "which the recordings lack"
        )
    return hits_of(pairs, rises)


def _write_findings(out: Path, lead: str, marks: Marks, notes: list[str], **asked: float) -> None:
    scores = {"target": "trend", **asked, **marks._asdict(), "notes": notes}
    header, *rows = as_rows("Method", marks)
    table = markup.section("Direction of change", markup.table(header, rows))
    write_findings(out, scores, markup.page("Trends", lead, markup.notes(notes), table))


def _write_model(out: Path, method: Method, pairs: Pairs, settings: Trend) -> list[str]:
    seen = view(pairs, method, with_overrides(settings.lexicon))
    if not seen.names:
        raise LabelError(f"the recordings have none of the inputs that {method} reads")
    model = TrendModel(
        format=FORMAT,
        method=method,
        window_s=settings.window_s,
        lexicon=settings.lexicon,
        learners=[fit_learner(seen, pairs.directions, pairs.groups)],
    )
    lines = write_model(out / MODEL, model.model_dump_json(), "trend", "model")
    return [f"To run {method}, add this to the configuration:", *lines]
