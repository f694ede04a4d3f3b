"""The engine. It has no clock and no I/O, so equal inputs give equal results."""

from typing import Any

from hsdaemon.channels.base import Channel
from hsdaemon.config.recipe import Recipe
from hsdaemon.engine.inputs import ROOM, Input, Route, Seat, Tick
from hsdaemon.engine.person import Person, Result
from hsdaemon.fusion.taught import check_features
from hsdaemon.group.gathering import Gathering
from hsdaemon.models.linear import Models, shipped_models
from hsdrivers.stream import Chunk


class Engine:
    """Routes chunks to people's channels, and estimates at ticks. Use it from one thread."""

    def __init__(self, recipe: Recipe | None = None, *, models: Models | None = None) -> None:
        self.recipe = recipe or Recipe()
        check_features(self.recipe.models.file)
        self.gathering = Gathering(self.recipe.group)
        self.models = shipped_models() if models is None else models
        self.people: dict[str, Person] = {}
        self.routes: dict[str, Route] = {}

    def feed(self, item: Input) -> Result | None:
        """Take the next input. Only a tick gives a result."""
        match item:
            case Tick():
                return self._tick(item)
            case Chunk():
                self._append(item)
            case Route():
                self._route(item)
            case Seat():
                self._seat(item)
        return None

    def channels_of(self, stream: str) -> list[Channel]:
        """List the channels that a routed stream feeds."""
        route = self.routes[stream]
        return [self.people[route.person].channels[signal.name] for signal in route.signals]

    def unroute(self, stream: str) -> None:
        """Forget a stream, and the channels that it fed."""
        self._route(self.routes[stream]._replace(signals=()))
        del self.routes[stream]

    def unseat(self, person: str) -> None:
        """Forget a seat to which no stream is routed."""
        del self.people[person]
        self.gathering.forget(person)

    def save(self) -> dict[str, Any]:
        """Give the whole state as maps, lists, numbers, text and bytes."""
        return {
            "recipe": self.recipe.model_dump(mode="json"),
            "gathering": self.gathering.save(),
            "routes": [route.save() for route in self.routes.values()],
            "people": {name: person.save() for name, person in self.people.items()},
        }

    @classmethod
    def restore(cls, saved: dict[str, Any], *, models: Models | None = None) -> Engine:
        """Build an engine that goes on exactly as the saved one would, on the same version."""
        engine = cls(Recipe.model_validate(saved["recipe"]), models=models)
        for name in saved["people"]:
            engine.feed(Seat(name))
        for route in saved["routes"]:
            engine.feed(Route.restore(route))
        for name, state in saved["people"].items():
            engine.people[name].restore(state)
        engine.gathering.restore(saved["gathering"])
        return engine

    def _tick(self, tick: Tick) -> Result:
        person = self.people[tick.person]
        result = person.tick(tick.t)
        for event in result.events:
            if event.kind == "marker":
                for hearer in self.people.values() if tick.person == ROOM else [person]:
                    hearer.fusion.hear(event)
            elif event.kind == "afresh":
                self.gathering.forget(tick.person)
        if tick.person == ROOM:
            if result.failures:  # Those channels have been replaced.
                self._show_room()
            self.gathering.overhear(result.estimate, person.heeded)
            return result
        tone = self.gathering.add(result.estimate, person.heeded, result.events)
        return result._replace(group=tone) if tone else result

    def _append(self, chunk: Chunk) -> None:
        if (route := self.routes.get(chunk.stream)) is None or not route.signals:
            return
        person = self.people[route.person]
        times = chunk.stamps + chunk.offset_s if chunk.offset_s else chunk.stamps
        person.newest = max(person.newest, times.item(-1))
        for signal in route.signals:
            columns = signal.columns
            chosen = slice(columns[0], columns[0] + 1) if len(columns) == 1 else columns
            person.channels[signal.name].append(times, chunk.values[:, chosen])

    def _route(self, route: Route) -> None:
        if route.person not in self.people:
            self._seat(Seat(route.person))
        if before := self.routes.get(route.stream):
            for signal in before.signals:
                if before.person != route.person or signal not in route.signals:
                    self.people[before.person].close(signal.name)
        self.routes[route.stream] = route
        person = self.people[route.person]
        for signal in route.signals:
            if signal.name not in person.channels:
                person.open(signal)
        self._show_room()

    def _seat(self, seat: Seat) -> None:
        person = Person(seat, self.models, self.recipe)
        self.people[seat.person] = person
        for route in self.routes.values():
            if route.person == seat.person:
                for signal in route.signals:
                    person.open(signal)
        self.gathering.forget(seat.person)
        self._show_room()

    def _show_room(self) -> None:
        if room := self.people.get(ROOM):
            for person in self.people.values():
                if person is not room and person.room is not room.channels:
                    person.enter(room.channels)
