"""A case's rounds as stories: what happened to each set of nodes, from fresh to removed."""

from collections.abc import Sequence
from dataclasses import dataclass

from hookcheck.run.report.record import RoundRecord, StepRecord

_SHORTEST_AXIS = 0.001


@dataclass(frozen=True, slots=True)
class Story:
    rounds: Sequence[RoundRecord]

    @property
    def check(self) -> str:
        """The one that these nodes were made for."""
        return self.rounds[-1]["asker"]

    @property
    def headline(self) -> str:
        return " → ".join(round_["title"] for round_ in self.rounds)

    @property
    def steps(self) -> list[StepRecord]:
        return [step for round_ in self.rounds for step in round_["steps"]]

    @property
    def has_failed(self) -> bool:
        return any(round_["fault"] for round_ in self.rounds) or any(step["failure"] for step in self.steps)

    @property
    def seconds(self) -> float:
        return max((step["start"] + step["seconds"] for step in self.steps if step["start"] is not None), default=0)


@dataclass(frozen=True, slots=True)
class Timeline:
    stories: Sequence[Story]

    @property
    def others(self) -> dict[str, list[Story]]:
        """Those after the first, by check."""
        grouped: dict[str, list[Story]] = {}
        for story in self.stories[1:]:
            grouped.setdefault(story.check, []).append(story)
        return grouped

    @property
    def steps(self) -> list[StepRecord]:
        return [step for story in self.stories for step in story.steps]

    @property
    def seconds(self) -> float:
        return sum(story.seconds for story in self.stories)

    @property
    def extent(self) -> float:
        """The length of the time axis. Each story begins at its left end, and all have one scale."""
        return max([_SHORTEST_AXIS, *(story.seconds for story in self.stories)])

    @property
    def has_scenarios(self) -> bool:
        return len({round_["scenario"] for story in self.stories for round_ in story.rounds} - {""}) > 1

    @property
    def has_stages(self) -> bool:
        return len({step["stage"] for step in self.steps}) > 1


def timeline(rounds: Sequence[RoundRecord]) -> Timeline:
    lanes: dict[int, list[RoundRecord]] = {}
    for round_ in rounds:
        lanes.setdefault(round_["lane"], []).append(round_)
    return Timeline([Story(each) for each in lanes.values()])
