"""A row of a comparison: the runs that differ only in their seed."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean, stdev

from musexp.analysis.settings import (
    DEFAULT_NAMES,
    Flat,
    describe,
    differing,
    facts_of,
    is_default_part,
    natural_order,
    part_of,
    settings_of,
    telling_keys,
    text_of,
)
from musexp.analysis.statistics import Interval, accuracy_interval
from musexp.core.errors import ConfigError
from musexp.core.hashing import fingerprint
from musexp.store.runs import Prediction, Run

NO_MEMORY = "no memory"
_TEST_PARTS = ("benchmark", "split")
_MARKS = {
    "†": "Incomplete: errored problems are left out.",
    "‡": "Saw test answers during the run, so is not comparable with frozen rows.",
    "§": "Learned online from its own judgement of the test problems.",
}


@dataclass(frozen=True)
class Scores:
    """For each problem that some seed answered, the share of those seeds that were right."""

    by_problem: dict[str, float]
    groups: dict[str, str]

    @classmethod
    def of(cls, predictions: Iterable[Prediction]) -> "Scores":
        verdicts, groups = defaultdict(list), {}
        for prediction in predictions:
            if prediction.outcome != "errored":
                verdicts[prediction.id].append(prediction.correct)
                groups[prediction.id] = prediction.group
        return cls({problem: fmean(verdicts[problem]) for problem in sorted(verdicts)}, groups)

    def among(self, problems: Collection[str]) -> "Scores":
        return Scores({name: score for name, score in self.by_problem.items() if name in problems}, self.groups)

    @property
    def accuracy(self) -> float | None:
        return fmean(self.by_problem.values()) if self.by_problem else None

    @property
    def interval(self) -> Interval | None:
        groups = [self.groups[problem] for problem in self.by_problem]
        return accuracy_interval(list(self.by_problem.values()), groups) if groups else None


@dataclass(frozen=True, eq=False)
class Row:
    number: int
    runs: tuple[Run, ...]
    settings: Flat
    """All but the seed."""
    shown: tuple[str, ...]
    """The keys that tell it from the other rows."""
    test: str
    """Names the test problems."""
    leaves_one_out: bool = False
    """Its bank came from all the comparison's other benchmarks, which makes it one method across them."""

    @property
    def test_set(self) -> str:
        return self.runs[0].results.test_set

    @property
    def backbone(self) -> str:
        return text_of(self.settings["backbone.model"])

    @property
    def memory(self) -> str:
        return text_of(self.settings["memory.name"])

    @property
    def section(self) -> str:
        return f"{self.test} · {self.backbone}"

    @property
    def label(self) -> str:
        return f"{self.name_without()} {self.marks}".strip()

    @property
    def bank_name(self) -> str:
        """Its name without the settings that leave its bank as it is."""
        return self.name_without("control.name", *(key for key in self.shown if ".retrieval." in key))

    def name_without(self, *hidden: str) -> str:
        """Its memory, and whatever else tells it from the other rows of its section."""
        keys = [key for key in self.shown if key not in ("memory.name", "backbone.model", *hidden)]
        keys = [key for key in keys if not is_default_part(key, self.settings)]
        memory = NO_MEMORY if self.memory == "none" else self.memory
        values = {**self.settings, "source.name": "others"} if self.leaves_one_out else self.settings
        return f"{memory} {describe(values, keys, [*self.settings, *keys])}".strip()

    @property
    def marks(self) -> str:
        return "†" * self.incomplete + ("‡" if self.uses_test_labels else "§" * self.online)

    @property
    def incomplete(self) -> bool:
        return any(run.results.status != "complete" for run in self.runs)

    @property
    def uses_test_labels(self) -> bool:
        return any(run.results.uses_test_labels for run in self.runs)

    @property
    def online(self) -> bool:
        return self.settings["protocol.name"] == "online" and self.memory != "none"

    @property
    def predictions(self) -> list[Prediction]:
        return [prediction for run in self.runs for prediction in run.predictions]

    @cached_property
    def scores(self) -> Scores:
        return Scores.of(self.predictions)

    @cached_property
    def categories(self) -> dict[str, dict[str, Scores]]:
        """For each facet, such as a benchmark's subjects, the scores in each of its categories."""
        members: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
        for prediction in self.predictions:
            for facet, names in prediction.categories.items() if prediction.outcome != "errored" else ():
                for name in names:
                    members[facet][name].add(prediction.id)
        return {
            facet: {name: self.scores.among(problems) for name, problems in sorted(names.items())}
            for facet, names in sorted(members.items())
        }

    @property
    def spread(self) -> float | None:
        """The standard deviation of accuracy over seeds."""
        accuracies = [run.results.accuracy for run in self.runs if run.results.accuracy is not None]
        return stdev(accuracies) if len(accuracies) > 1 else None

    @property
    def advised(self) -> float:
        """The share of answered problems, so that a seed which answered few counts for little."""
        answered = [run.results.n - run.results.outcomes["errored"] for run in self.runs]
        return fmean([run.results.advised for run in self.runs], answered) if any(answered) else 0.0

    @property
    def tokens(self) -> float:
        return fmean(run.results.tokens.input + run.results.tokens.output for run in self.runs)

    @property
    def usd(self) -> float | None:
        return mean_price([run.results.usd for run in self.runs])


def by_section(rows: Iterable[Row]) -> dict[str, list[Row]]:
    """The rows of each test set and backbone."""
    sections = defaultdict(list)
    for row in rows:
        sections[row.section].append(row)
    return dict(sections)


def mark_notes(rows: Iterable[Row]) -> list[str]:
    """What the marks on these rows mean."""
    marks = "".join(row.marks for row in rows)
    return [f"{mark} {meaning}" for mark, meaning in _MARKS.items() if mark in marks]


def mean_price(prices: Sequence[float | None]) -> float | None:
    """None unless all are known, as a missing price is not a price of zero."""
    known = [price for price in prices if price is not None]
    return fmean(known) if len(known) == len(prices) else None


def pool_seeds(runs: Sequence[Run]) -> list[Row]:
    """The rows, section by section, each section starting with its plainest row."""
    pools: dict[str, list[Run]] = defaultdict(list)
    for run in {run.results.id: run for run in runs}.values():
        pools[fingerprint(run.results.test_set, _without_seed(run))].append(run)
    seeds = [_one_for_each_seed(pool) for pool in pools.values()]
    varying = differing([_without_seed(pool[0]) for pool in seeds])
    tests = _name_tests([pool[0] for pool in seeds])
    seeds.sort(key=lambda pool: _place(pool[0], tests[pool[0].results.test_set].name, varying))
    settings = [_without_seed(pool[0]) for pool in seeds]
    agents_with_memory = {text_of(own["agent.name"]) for own in settings if own["memory.name"] != "none"}
    rows = []
    for number, (pool, own) in enumerate(zip(seeds, settings, strict=True), 1):
        test = tests[pool[0].results.test_set]
        shown = [key for key in telling_keys(own, settings) if part_of(key) not in _TEST_PARTS]
        if agents_with_memory == {own["agent.name"]}:  # Only the exceptions need to name their agent.
            shown = [key for key in shown if key != "agent.name"]
        rows.append(Row(number, pool, own, (*shown, *test.varying), test.name, _leaves_one_out(own, settings)))
    return rows


def _leaves_one_out(own: Flat, settings: Sequence[Flat]) -> bool:
    def sources(each: Flat) -> set[str]:
        return set(text_of(each["source.name"]).split("+")) if "source.name" in each else set()

    tested = {text_of(each["benchmark.name"]) for each in settings}
    others = tested.union(*map(sources, settings)) - {text_of(own["benchmark.name"])}
    return len(tested) > 1 and sources(own) == others


def _without_seed(run: Run) -> Flat:
    return {key: value for key, value in settings_of(run).items() if key != "seed"}


def _one_for_each_seed(pool: Sequence[Run]) -> tuple[Run, ...]:
    pool = sorted(pool, key=lambda run: (run.results.seed, run.results.id))
    for run in pool:
        rivals = [facts_of(other) for other in pool if other.results.seed == run.results.seed]
        if len(rivals) > 1:
            key = min(differing(rivals), key=lambda key: (key != "versions.code", key == "id", key))
            filters = " or ".join(dict.fromkeys(f"{key}={text_of(rival.get(key))}" for rival in rivals))
            raise ConfigError(
                f"Runs {', '.join(text_of(rival['id']) for rival in rivals)} have the same settings and seed, so each "
                f"could fill one cell of the table. Choose a sweep or an experiment, or filter by {filters}."
            )
    return tuple(pool)


@dataclass(frozen=True)
class _TestSet:
    name: str
    varying: list[str]
    """Keys of the benchmark and split that differ between its runs, and so changed only the training problems."""


def _name_tests(runs: Sequence[Run]) -> dict[str, _TestSet]:
    """Each is named by its benchmark, its telling settings and, where those leave two alike, its digest."""
    settings = defaultdict(list)
    for run in sorted(runs, key=lambda run: run.results.id):
        own = {key: value for key, value in settings_of(run).items() if part_of(key) in _TEST_PARTS}
        settings[run.results.test_set].append(own)
    firsts, names = [each[0] for each in settings.values()], {}
    for test_set, (first, *others) in settings.items():
        hidden = ("benchmark.name", *differing([first, *others]))
        keys = [key for key in telling_keys(first, firsts) if key not in hidden]
        names[test_set] = f"{text_of(first['benchmark.name'])} {describe(first, keys, first)}".strip()
    uses = Counter(names.values())
    return {
        test_set: _TestSet(name + f" test_set={test_set}" * (uses[name] > 1), differing(settings[test_set]))
        for test_set, name in names.items()
    }


def _place(run: Run, test: str, varying: Sequence[str]) -> tuple[object, ...]:
    settings = settings_of(run)
    return (
        test,
        text_of(settings["backbone.model"]),
        run.results.uses_test_labels,
        settings["memory.name"] != "none",
        text_of(settings["memory.name"]),
        settings["agent.name"] != "react",
        [natural_order(None if settings[key] == name else settings[key]) for key, name in DEFAULT_NAMES.items()],
        [natural_order(settings.get(key)) for key in varying],
    )
