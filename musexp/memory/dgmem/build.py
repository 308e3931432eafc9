"""Building a bank. Stage 1 writes exemplars and category schemas; stage 2 measures each rule's utility."""

import logging
from collections.abc import Mapping, Sequence
from typing import Literal

from pydantic import Field, NonNegativeFloat, PositiveInt

from musexp.core.advice import Entry, Vector
from musexp.core.concurrency import gather
from musexp.core.episode import Attempt
from musexp.core.problem import Problem
from musexp.memory.attribution import Attribution
from musexp.memory.bank import Bank
from musexp.memory.base import Estimate, OnlineBuilder
from musexp.memory.dgmem.categories import Categoriser, Category, categories_in, with_categories
from musexp.memory.dgmem.reflection import Reflection
from musexp.memory.dgmem.roles import DualGrainRoles
from musexp.memory.dgmem.rules import Rule
from musexp.memory.dgmem.search import CATEGORY, EXEMPLAR, RULE, RuleSearch, exemplar_key
from musexp.memory.dgmem.synthesis import Synthesis
from musexp.memory.lab import Lab
from musexp.memory.thresholds import calibrated_by

logger = logging.getLogger(__name__)


class DualGrainBuilder(OnlineBuilder):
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
    initial_utility: float = Field(default=0.0, ge=-1, le=1)
    """Kept by a rule that no training problem retrieves."""

    async def learn(self, problems: Sequence[Problem], lab: Lab) -> Bank:
        bank = await self._grow(Bank(), problems, lab)
        if self.players.categories and not any(rule.data["trials"] for rule in bank.of_kind(RULE)):
            logger.warning(
                "No training problem retrieved a rule, so no utility was measured. With this embedder, lower the "
                "thresholds in memory.build.players and memory.retrieval, or give them as shares such as 80%."
            )
        return bank

    async def update(self, bank: Bank, attempts: Sequence[Attempt], lab: Lab) -> Bank:
        """musexp's own: both stages on one window. Old rules are not rewritten, so they keep their utilities."""
        return await self._grow(bank, [attempt.problem for attempt in attempts], lab)

    def estimate(self, steps: float) -> Estimate:
        subsets = self.attribution.attempts(self.players.categories * self.players.rules_per_category)
        # Four roles for each problem, and one synthesis should it found a category.
        return Estimate(attempts=self.rollouts + subsets, reasoner_calls=5)

    def estimate_update(self, steps: float) -> Estimate:
        return self.estimate(steps)

    def family(self, entry: Entry) -> tuple[str, ...]:
        return () if entry.kind == CATEGORY else (entry.kind, entry.data.get("category", ""))

    async def _grow(self, bank: Bank, problems: Sequence[Problem], lab: Lab) -> Bank:
        if not len(bank):
            self._warn_of_short_replies(lab)
        roles, reflection = self.roles, self.reflection

        rollouts = await lab.stage_by_uid("rollouts", lambda each: self._roll_out(each, lab), problems)
        concepts = await lab.stage_by_uid("concepts", lambda each: roles.summarise(each.query, lab), problems)
        summarised = [each for each in problems if each.uid in concepts]
        instructive = [each for each in problems if each.uid in rollouts and reflection.applies_to(rollouts[each.uid])]

        exemplars = await lab.stage("exemplars", lambda each: self._exemplar(rollouts[each.uid], lab), instructive)
        # The reflection store feeds the synthesiser, and never enters the bank.
        store = await lab.stage_by_uid(
            "reflections",
            lambda each: reflection.rules(rollouts[each.uid], concepts[each.uid], roles, lab),
            [each for each in instructive if each.uid in concepts],
        )

        categoriser = Categoriser(roles, lab, categories_in(bank))
        await lab.stage("categories", lambda uid: categoriser.assign(uid, concepts[uid]), list(concepts), in_order=True)
        categories = categoriser.categories
        reflected = [each for each in categories if not store.keys().isdisjoint(each.members)]
        schemas = await lab.stage("schemas", lambda each: self._schema(each, store, bank, lab), reflected)
        bank = bank.with_entries([*exemplars, *(rule for schema in schemas for rule in schema)])
        bank = await with_categories(bank, categories, problems, lab)

        summaries = await lab.stage_by_uid("embedding", lambda each: lab.embed(concepts[each.uid].text), summarised)
        bank = await _calibrate(bank, problems, summaries, lab)
        return await self.attribution.measure(
            bank, summarised, lambda each: self.players.nearest(summaries[each.uid], bank, lab), lab, self.rollouts
        )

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

    async def _schema(self, category: Category, store: Mapping[str, list[Rule]], bank: Bank, lab: Lab) -> list[Entry]:
        """The rules that a category's reflections add to it."""
        sources = tuple(uid for uid in category.members if uid in store)
        rules = await self.synthesis.schema_from([rule for uid in sources for rule in store[uid]], self.roles, lab)
        held = {rule.text for rule in bank.of_kind(RULE) if rule.data["category"] == category.name}
        return await gather(self._rule(rule, category, sources, lab) for rule in rules if rule.text not in held)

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

    def _warn_of_short_replies(self, lab: Lab) -> None:
        wanted = max(self.reflection.most_rules, self.synthesis.most_rules)
        if (room := self.roles.fitting(wanted, lab)) < wanted:
            logger.warning(
                "The reasoner's max_tokens leaves room for %d of the %d rules a reply may hold.", room, wanted
            )


async def _calibrate(bank: Bank, problems: Sequence[Problem], summaries: Mapping[str, Vector], lab: Lab) -> Bank:
    keys = await lab.stage_by_uid("embedding", lambda each: exemplar_key(each.query, lab), problems)
    for view, queries in {CATEGORY: summaries, RULE: summaries, EXEMPLAR: keys}.items():
        bank = await calibrated_by(bank, view, queries, problems)
    return bank
