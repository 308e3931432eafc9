"""Records as the JSON that the pages read."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from musexp.analysis import notation
from musexp.analysis.rows import Scores
from musexp.analysis.settings import facts_of, text_of
from musexp.analysis.statistics import difference_interval
from musexp.analysis.viewer.listing import Listed
from musexp.core.advice import Advice, Entry
from musexp.core.episode import Episode, Step
from musexp.store.runs import Prediction

Json = dict[str, Any]
Pictures = Callable[[Sequence[str]], list[str | None]]
"""From digests to the names of the site's picture files, with None where no preview was kept."""


def run_json(listed: Listed, scores: Mapping[str, Scores]) -> Json:
    """`scores` are by run id."""
    results, baseline = listed.run.results, listed.baseline
    marks = {
        "incomplete": results.status != "complete",
        "online": results.protocol == "online" and results.memory != "none",
        "uses test labels": results.uses_test_labels,
    }
    tokens = f"{notation.count(results.tokens.input + results.tokens.output)} tokens"
    return {
        **results.model_dump(include={"id", "error", "n", "outcomes", "accuracy", "interval", "advised", "banks"}),
        "section": listed.section,
        "label": listed.label,
        "testSet": results.test_set,
        "marks": [mark for mark, holds in marks.items() if holds],
        "cost": tokens if results.usd is None else notation.dollars(results.usd),
        "facts": [[key, text_of(value)] for key, value in facts_of(listed.run).items()],
        "baseline": baseline and baseline.results.id,
        "contrast": baseline and _contrast(scores[results.id], scores[baseline.results.id]),
    }


def problem_json(prediction: Prediction, pictures: Pictures) -> Json:
    return {
        **prediction.model_dump(include={"id", "question", "gold", "outcome", "extracted", "stage", "error", "window"}),
        "pictures": pictures(prediction.pictures),
        "categories": [name for names in prediction.categories.values() for name in names],
        "advice": len({advice.id for advice in prediction.advice}),
    }


def episodes_json(predictions: Sequence[Prediction], pictures: Pictures) -> Json:
    """The same entries are retrieved again and again, so each is written once, and a search names its place."""
    writer = _EpisodeWriter(pictures)
    episodes = [each.episode and writer.episode(each.episode) for each in predictions]
    keys = ("id", "kind", "label", "text", "sources")
    return {"episodes": episodes, "entries": [dict(zip(keys, entry, strict=True)) for entry in writer.entries]}


def entry_json(entry: Entry) -> Json:
    return {
        **{name: getattr(entry, name) for name in ("id", "kind", "label", "text", "sources", "utility")},
        "standardError": entry.data.get("standard_error"),
        "notes": [[name, text_of(value)] for name, value in entry.data.items() if value not in (None, "", [])],
    }


@dataclass
class _EpisodeWriter:
    pictures: Pictures
    entries: dict[tuple[Any, ...], int] = field(default_factory=dict)

    def episode(self, episode: Episode) -> Json:
        return {
            "steps": [self._step(step) for step in episode.steps],
            "answer": episode.answer,
            "finish": episode.finish,
            "others": [self.episode(other) for other in episode.others],
        }

    def _step(self, step: Step) -> Json:
        return {
            **step.model_dump(include={"thought", "tool", "arguments", "observation"}),
            "pictures": self.pictures(step.pictures),
            "searches": [{"view": each.view, "advice": [*map(self._advice, each.advice)]} for each in step.searches],
        }

    def _advice(self, advice: Advice) -> Json:
        entry = advice.id, advice.kind, advice.label, advice.text, advice.sources
        return {"entry": self.entries.setdefault(entry, len(self.entries)), "score": advice.score, "view": advice.view}


def _contrast(ours: Scores, theirs: Scores) -> Json | None:
    problems = [problem for problem in ours.by_problem if problem in theirs.by_problem]
    gains = [ours.by_problem[problem] - theirs.by_problem[problem] for problem in problems]
    if not gains:
        return None
    return {
        "difference": notation.points(sum(gains) / len(gains)),
        "interval": notation.points_interval(difference_interval(gains, [ours.groups[each] for each in problems])),
        "fixed": gains.count(1),
        "broken": gains.count(-1),
    }
