"""The memory cycle: retrieve, solve, attribute each error to a stream, and merge or create a guideline."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

from pydantic import Field, PositiveInt

from musexp.core.advice import Entry, Vector
from musexp.core.episode import Attempt
from musexp.core.problem import Problem
from musexp.memory.bank import Bank
from musexp.memory.base import Estimate, OnlineBuilder
from musexp.memory.index import Hit
from musexp.memory.lab import Lab
from musexp.memory.roles import Concepts
from musexp.memory.strangers import strangers_to
from musexp.memory.thresholds import calibrated
from musexp.memory.vilomem.analysts import LOGICAL, VISUAL, Analysts, Stream, streams_of
from musexp.memory.vilomem.retrieval import PICTURE, GuidelineSearch, picture_key

Analyses = Mapping[str, Concepts]
"""By problem uid. A problem whose analysis was malformed is missing, and teaches nothing."""


class DualStreamBuilder(OnlineBuilder):
    window: PositiveInt = 8
    """The training problems that are solved between updates."""
    search: GuidelineSearch = GuidelineSearch()
    """How training problems retrieve."""
    merge_threshold: float | None = Field(default=0.85, ge=-1, le=1)
    """The similarity from which two guidelines are fused. None always appends, as the authors' code does."""
    roles: Analysts = Analysts()

    async def learn(self, problems: Sequence[Problem], lab: Lab) -> Bank:
        bank, analyses = Bank(), await self._analyse(problems, lab)
        analysed = [problem for problem in problems if problem.uid in analyses]
        for start in range(0, len(analysed), self.window):
            solve = partial(self._solve, analyses=analyses, bank=bank, lab=lab)
            attempts = await lab.stage("rollouts", solve, analysed[start : start + self.window])
            bank = await self._learn_from(attempts, analyses, bank, lab)
        # The matches noted on the way were with a smaller bank than test problems will meet.
        return await self._calibrate(Bank(bank), analysed, analyses, lab)

    async def update(self, bank: Bank, attempts: Sequence[Attempt], lab: Lab) -> Bank:
        analyses = await self._analyse([attempt.problem for attempt in attempts], lab)
        return await self._learn_from([each for each in attempts if each.problem.uid in analyses], analyses, bank, lab)

    def estimate(self, steps: float) -> Estimate:
        # Takes half of the answers to be wrong, and half of those to lead to a fusion.
        return Estimate(attempts=1, reasoner_calls=1 + 0.5 * (2 + (0 if self.merge_threshold is None else 0.5)))

    def estimate_update(self, steps: float) -> Estimate:
        # Retrieval has already paid for the analysis.
        return Estimate(reasoner_calls=self.estimate(steps).reasoner_calls - 1)

    async def _analyse(self, problems: Sequence[Problem], lab: Lab) -> Analyses:
        return await lab.stage_by_uid("concepts", lambda problem: self.roles.analyse(problem.query, lab), problems)

    async def _solve(self, problem: Problem, analyses: Analyses, bank: Bank, lab: Lab) -> Attempt:
        advice = await self.search.guidelines(problem.query, analyses[problem.uid], bank, lab)
        return await lab.attempt(problem, advice=advice)

    async def _learn_from(self, attempts: Sequence[Attempt], analyses: Analyses, bank: Bank, lab: Lab) -> Bank:
        async def commit(guideline: Entry) -> None:
            nonlocal bank
            bank = bank.with_entries([await self._merged_or_new(guideline, bank, lab)])

        failures = [each for each in attempts if not each.correct]
        cases = [(stream, each) for each in failures for stream in self.roles.streams(each.problem.query)]
        written = await lab.stage("error attribution", lambda case: self._guideline(*case, analyses, lab), cases)
        await lab.stage("merging", commit, [guideline for guideline in written if guideline], in_order=True)
        return await self._calibrate(bank, [attempt.problem for attempt in attempts], analyses, lab)

    async def _guideline(self, stream: Stream, attempt: Attempt, analyses: Analyses, lab: Lab) -> Entry | None:
        diagnosis, problem = await self.roles.diagnose(stream, attempt, lab), attempt.problem
        if not (diagnosis.is_the_cause and diagnosis.guideline):
            return None
        data = {**analyses[problem.uid].model_dump(), "error": diagnosis.summary}
        keys: dict[str, Vector] = {stream: await lab.embed(diagnosis.guideline)}
        if stream == VISUAL:
            data[PICTURE], keys[PICTURE] = problem.query.pictures[0].digest, await picture_key(problem.query, lab)
        return Entry(kind=stream, text=diagnosis.guideline, sources=(problem.uid,), data=data, keys=keys)

    async def _merged_or_new(self, new: Entry, bank: Bank, lab: Lab) -> Entry:
        """A fused guideline keeps the id and the picture of the older one, and so takes its place."""
        if self.merge_threshold is None:
            return new
        if not (hits := await bank.search(new.kind, new.keys[new.kind], 1, floor=self.merge_threshold)):
            return new
        old = hits[0].entry
        text = old.text if old.text == new.text else await self.roles.fuse(old.text, new.text, lab)
        keys = {**old.keys, old.kind: await lab.embed(text)}
        return replace(old, text=text, sources=(*old.sources, *new.sources), keys=keys)

    async def _calibrate(self, bank: Bank, problems: Sequence[Problem], analyses: Analyses, lab: Lab) -> Bank:
        strangers = strangers_to(problems)

        async def best_match(stream: Stream, problem: Problem) -> list[Hit]:
            concepts, keep = analyses[problem.uid], strangers[problem.uid]
            return await self.search.nearest(stream, 1, problem.query, concepts, bank, lab, keep)

        for stream in (LOGICAL, VISUAL):
            served = [problem for problem in problems if stream in streams_of(problem.query)]
            bank = calibrated(bank, stream, await lab.stage("calibration", partial(best_match, stream), served))
        return bank
