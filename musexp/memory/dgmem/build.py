"""Building a bank. Stage 1 writes exemplars and category schemas; stage 2 measures each rule's utility."""

import logging
from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import Literal

from pydantic import Field, NonNegativeFloat, PositiveInt

from musexp.core.advice import Entry, Vector
from musexp.core.concurrency import gather
from musexp.core.episode import Attempt
from musexp.core.problem import Problem
from musexp.memory.attribution import Attribution
from musexp.memory.bank import Bank
from musexp.memory.base import Builder, Estimate
from musexp.memory.dgmem.categories import Categoriser, Category
from musexp.memory.dgmem.reflection import Reflection
from musexp.memory.dgmem.roles import DualGrainRoles
from musexp.memory.dgmem.rules import Rule, fitting
from musexp.memory.dgmem.search import CATEGORY, EXEMPLAR, RULE, RuleSearch, exemplar_key
from musexp.memory.dgmem.synthesis import Synthesis
from musexp.memory.lab import Lab
from musexp.memory.thresholds import best_match, calibrated

logger = logging.getLogger(__name__)


class DualGrainBuilder(Builder):
    rollouts: PositiveInt = 4
    """N."""
    temperature: NonNegativeFloat = 0.7
    """Of the rollouts."""
    roles: DualGrainRoles = DualGrainRoles()
    reflection: Reflection = Reflection()
    synthesis: Synthesis = Synthesis()
    cue: Literal["condition", "rule"] = "condition"
    """What a problem's concepts are compared with: a rule's IF clause, or all of it."""
    players: RuleSearch = RuleSearch()
    """How attribution retrieves a problem's rules. It ranks by similarity alone, and gives no exemplars."""
    attribution: Attribution = Attribution()
    initial_utility: float = Field(0.0, ge=-1, le=1)
    """Kept by a rule that no training problem retrieves."""

    async def learn(self, problems: Sequence[Problem], lab: Lab) -> Bank:
        self._warn_of_short_replies(lab)
        roles, reflection = self.roles, self.reflection

        rollouts = await lab.stage_by_uid("rollouts", lambda each: self._roll_out(each, lab), problems)
        concepts = await lab.stage_by_uid("concepts", lambda each: roles.summarise(each.query, lab), problems)
        summarised = [each for each in problems if each.uid in concepts]
        instructive = [each for each in problems if reflection.applies_to(rollouts[each.uid])]

        exemplars = await lab.stage("exemplars", lambda each: self._exemplar(rollouts[each.uid], lab), instructive)
        # The reflection store feeds the synthesiser, and never enters the bank.
        reflections = await lab.stage_by_uid(
            "reflections",
            lambda each: reflection.rules(rollouts[each.uid], concepts[each.uid], roles, lab),
            [each for each in instructive if each.uid in concepts],
        )

        categoriser = Categoriser(roles, lab)
        await lab.stage("categories", lambda uid: categoriser.assign(uid, concepts[uid]), list(concepts), in_order=True)
        schemas = await lab.stage("schemas", lambda each: self._schema(each, reflections, lab), categoriser.categories)
        bank = Bank([*exemplars, *(entry for schema in schemas for entry in schema)])
        bank = bank.with_notes(category_growth=_growth(categoriser.categories, problems))

        summaries = await lab.stage_by_uid("embedding", lambda each: lab.embed(concepts[each.uid].text), summarised)
        bank = await _calibrate(bank, problems, summaries, lab)
        return await self._attribute(bank, summarised, summaries, lab)

    def estimate(self, steps: float) -> Estimate:
        subsets = self.attribution.attempts(self.players.categories * self.players.rules_per_category)
        # Four roles for each problem, and one synthesis should it found a category.
        return Estimate(attempts=self.rollouts + subsets, reasoner_calls=5)

    async def _roll_out(self, problem: Problem, lab: Lab) -> list[Attempt]:
        samples = range(self.rollouts)
        return await gather(lab.attempt(problem, sample=sample, temperature=self.temperature) for sample in samples)

    async def _exemplar(self, rollouts: Sequence[Attempt], lab: Lab) -> Entry:
        problem = rollouts[0].problem
        exemplar = (await self.reflection.exemplar(rollouts, self.roles, lab)).model_dump()
        return Entry(
            kind=EXEMPLAR,
            text=self.roles.prompts.render("exemplar_advice", **exemplar),
            sources=(problem.uid,),
            data={**exemplar, "question": problem.query.text},
            keys={EXEMPLAR: await exemplar_key(problem.query, lab)},
        )

    async def _schema(self, category: Category, store: Mapping[str, Sequence[Rule]], lab: Lab) -> list[Entry]:
        """The category's entry, and those of its rules."""
        sources = tuple(uid for uid in category.members if uid in store)
        reflections = [rule for uid in sources for rule in store[uid]]
        rules = await self.synthesis.schema_from(reflections, self.roles, lab) if reflections else []
        heading = Entry(
            kind=CATEGORY,
            text=category.text,
            sources=tuple(category.members),
            data={"name": category.name, "concepts": category.concepts, "rules": len(rules)},
            # Without rules it would only take the place of a category that has some.
            keys={CATEGORY: await lab.embed(category.text)} if rules else {},
        )
        return [heading, *await gather(self._rule(rule, category, sources, lab) for rule in rules)]

    async def _rule(self, rule: Rule, category: Category, sources: tuple[str, ...], lab: Lab) -> Entry:
        cue = rule.condition if self.cue == "condition" else rule.text
        return Entry(
            kind=RULE,
            text=rule.text,
            sources=sources,
            utility=self.initial_utility,
            data={"category": category.name, "cue": cue, "trials": 0},
            keys={RULE: await lab.embed(cue)},
        )

    async def _attribute(
        self, bank: Bank, problems: Sequence[Problem], summaries: Mapping[str, Vector], lab: Lab
    ) -> Bank:
        measured = await self.attribution.measure(
            bank, problems, lambda each: self.players.nearest(summaries[each.uid], bank, lab), lab, self.rollouts
        )
        if self.players.categories and not any(rule.data["trials"] for rule in measured.of_kind(RULE)):
            logger.warning(
                "No training problem retrieved a rule, so no utility was measured. With this embedder, lower the "
                "thresholds in memory.build.players and memory.retrieval, or give them as shares such as 80%."
            )
        return measured

    def _warn_of_short_replies(self, lab: Lab) -> None:
        wanted = max(self.reflection.most_rules, self.synthesis.most_rules)
        if (room := fitting(wanted, lab)) < wanted:
            logger.warning(
                "The reasoner's max_tokens leaves room for %d of the %d rules a reply may hold.", room, wanted
            )


def _growth(categories: Sequence[Category], problems: Sequence[Problem]) -> list[int]:
    """The number of categories after each problem."""
    founders = {category.members[0] for category in categories}
    return list(accumulate(int(problem.uid in founders) for problem in problems))


async def _calibrate(bank: Bank, problems: Sequence[Problem], summaries: Mapping[str, Vector], lab: Lab) -> Bank:
    keys = await lab.stage_by_uid("embedding", lambda each: exemplar_key(each.query, lab), problems)
    for view, queries in {CATEGORY: summaries, RULE: summaries, EXEMPLAR: keys}.items():
        bank = calibrated(bank, view, await gather(best_match(bank, view, key, uid) for uid, key in queries.items()))
    return bank
