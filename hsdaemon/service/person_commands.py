"""What ``calibrate``, ``label``, ``prefer`` and ``forget`` do on the engine's thread."""

from typing import Any

from hsdaemon.channels.told import Label
from hsdaemon.engine.inputs import Seat
from hsdaemon.engine.person import Person
from hsdaemon.errors import CommandError
from hsdaemon.service.requests import Calibrate, Forget, Prefer, Report
from hsdaemon.service.session import Session
from hsdrivers.clock import local_clock

REST_S = 120.0
SPAN_S = 10.0

type Reply = dict[str, Any]


def calibrate(session: Session, request: Calibrate) -> Reply:
    """Begin a rest for one seat, or for all that have a baseline."""
    people = session.daemon.engine.people
    asked = [session.seat_of(request.person)] if request.person else session.seats
    able = [seat for seat in asked if people[seat].calibration.baselines]
    lacks = [
        f"{seat} has no heart, skin conductance, breathing, EMG or EEG signal to calibrate"
        for seat in asked
        if seat not in able
    ]
    if not able:
        raise CommandError("\n".join(lacks) or "nobody is there to calibrate")
    t, duration_s = local_clock(), 0.0 if request.clear else request.duration_s or REST_S
    for seat in able:
        session.tell(seat, "calibrations", t, [duration_s])
    return {"people": able, "t": t, "duration_s": duration_s, "warnings": lacks}


def label(session: Session, request: Report, arrived: float) -> Reply:
    """Record a self-report, and tell whether it will be learned from."""
    person, now = _person(session, request.person), local_clock()
    t = min(request.time(arrived), now)
    report = Label(t, request.span_s or SPAN_S, request.emotion, request.ratings)
    session.tell(person.name, "labels", now, report.row(now))
    is_learned = person.tuning.is_learning and person.tuning.learner.can_learn(report)
    warnings = [] if session.recorder.take else ["nothing is being recorded"]
    if person.tuning.is_learning and not is_learned:
        warnings.append("nothing is learned, since no recent estimate speaks to this label")
    return {"person": person.name, "t": t, "learned": is_learned, "warnings": warnings}


def prefer(session: Session, request: Prefer) -> Reply:
    """Change some of the preferences, and give them all."""
    person = _person(session, request.person)
    voters = [name for name, channel in person.channels.items() if channel.feature_names]
    before = person.tuning.preferences
    for name in set(request.ignore or ()) - {*voters, *before.ignore}:
        raise CommandError(f"{person.name} has no channel {name!r}, only: {', '.join(voters)}")
    warnings = []
    if changes := request.model_dump(exclude={"command", "person"}, exclude_none=True):
        person.prefer(before.model_copy(update=changes))
        _restate(session)
        if not person.tuning.past:
            warnings.append("there is no profile, so this lasts only until the seat changes hands")
    if request.learn and not person.tuning.is_learning:
        warnings.append("nothing is learned unless the configuration has [person] learn = true")
    preferences = person.tuning.preferences.model_dump()
    return {"person": person.name, "preferences": preferences, "warnings": warnings}


def forget(session: Session, request: Forget) -> Reply:
    """Start a participant's seats afresh, and without a profile. Any recording goes on."""
    people = session.daemon.engine.people
    participant, seats = request.participant, []
    if not participant:
        seats = [session.seat_of(request.person)]
        participant = people[seats[0]].participant
    if participant:
        seats = session.seats_of(participant)
    for seat in seats:
        session.reseat(Seat(seat, people[seat].participant))
    if seats:
        _restate(session)
    return {"participant": participant, "people": seats}


def _person(session: Session, seat: str | None) -> Person:
    return session.daemon.engine.people[session.seat_of(seat)]


def _restate(session: Session) -> None:
    if take := session.recorder.take:
        take.restate()
