"""``train`` and ``evaluate`` for axes, quadrants and a lab's own classes."""

from collections import Counter

from hsdaemon.errors import ConfigError
from hsdaemon.fusion.taught import check_features
from hsdaemon.learning.lab.findings import Findings, summarise
from hsdaemon.learning.lab.lessons import Lessons
from hsdaemon.learning.lab.marks import CLOCK, UNTAUGHT, Examiner, Marks
from hsdaemon.learning.lab.plot import fisher_plot
from hsdaemon.learning.lab.questions import pose
from hsdaemon.learning.lab.report import write_report
from hsdaemon.learning.lab.school import POOLED, Answers, School, answer, read_methods
from hsdaemon.learning.labels import LabelError
from hsdaemon.learning.request import Request
from hsdaemon.learning.results import REPORT, write_findings, write_model
from hsdaemon.learning.study import Study
from hsdaemon.models.lab import CLASS, JOINED, LabModel, read_lab_model

MODEL = "model.json"


def run(study: Study, request: Request) -> list[str]:
    """Write the scores, the report and, if it is wanted, the model. Give the lines to print."""
    methods = read_methods(request.methods)
    if request.window_s is not None or request.change is not None:
        raise ConfigError("--window-s and --change belong to --target trend")
    given = _read_given(request)
    sittings = study.observe()
    target, lessons = pose(sittings, request, given, str(study.leave_out), study.notes)
    if request.shuffle:
        lessons = lessons.shuffled(request.seed)
    school = School(lessons, methods)
    if given:
        _check_channels(given, lessons)
        model, answers = given, answer(given.classifiers, lessons, lessons.table)
    else:
        answers, classifiers = school.cross_validate(), school.teach()
        if not any(POOLED in own for own in answers.values()) or not classifiers.keys() - {JOINED}:
            raise LabelError(
                "too few labels have usable signal: no channel has it in enough of the "
                f"{study.leave_out}, or none has the inputs that its method reads"
            )
        kinds = {name: lessons.kinds[name] for name in school.channels}
        model = LabModel(
            target=target.value, classes=lessons.classes, kinds=kinds, classifiers=classifiers
        )
    path = request.out / MODEL
    if (
        not request.wants_model
        and path.exists()
        and not (request.model and path.samefile(request.model))
    ):
        study.notes.append(f"{path} is from an earlier run, and these scores are not its own")
    is_joined = request.config.fusion.method == "features"
    findings = Findings(
        model=model,
        is_given=bool(given),
        is_shuffled=request.shuffle,
        unit=str(study.leave_out),
        groups=int(lessons.group.max()) + 1,
        seconds=len(lessons.group),
        folds=0 if given else int(school.folds.max()) + 1,
        marks=_mark(answers, school, is_joined=is_joined, is_given=bool(given)),
        choices={} if given else _count_choices(school),
        notes=study.notes,
    )
    plots = {question: fisher_plot(school, question) for question in findings.marks}
    write_findings(request.out, findings.scores(), write_report(findings, plots))
    lines = [*summarise(findings), f"The report is {request.out / REPORT}"]
    if request.wants_model:
        lines.append("To run the model, add this to the configuration:")
        lines += write_model(path, model.model_dump_json(exclude_none=True), "models", "file")
    return lines


def _read_given(request: Request) -> LabModel | None:
    if request.model is None:
        return None
    model = read_lab_model(request.model)
    if request.methods or request.target not in (None, model.target):
        raise ConfigError(
            f"{request.model} has its methods and its target, {model.target}, already"
        )
    check_features(model)
    return model


def _check_channels(model: LabModel, lessons: Lessons) -> None:
    if not model.kinds.items() & lessons.kinds.items():
        raise ConfigError(
            f"the model was made for other features: it reads {', '.join(model.kinds)}, and the "
            f"recordings have {', '.join(lessons.kinds) or 'no usable channel'}"
        )


def _mark(answers: Answers, school: School, *, is_joined: bool, is_given: bool) -> dict[str, Marks]:
    marks = {}
    for question, own in answers.items():
        if POOLED in own:
            examiner = Examiner(school.lessons, question)
            headline = JOINED if is_joined and JOINED in own else POOLED
            order = sorted(own, key=lambda reader: (reader != POOLED, reader != JOINED, reader))
            rivals = {CLOCK: examiner.answer_by_clock(school.folds)}
            if question != CLASS:
                rivals[UNTAUGHT] = school.lessons.estimates[question]
            ordered = {name: own[name] for name in order} | rivals
            marks[question] = examiner.mark(
                ordered, headline, [UNTAUGHT, *(order if is_given else ())]
            )
    return marks


def _count_choices(school: School) -> dict[tuple[str, str], Counter[str]]:
    return {
        key: Counter(
            name
            for without, classifier in course.fits.items()
            if classifier and len(without) == 1
            for name in classifier.inputs
        )
        for key, course in school.courses.items()
    }
