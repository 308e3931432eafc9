"""Test time: rules through the category gate, ranked by similarity and utility, and then exemplars."""

from collections.abc import Sequence
from typing import Self

from pydantic import Field, NonNegativeInt, model_validator

from musexp.core.advice import Advice
from musexp.core.episode import State
from musexp.core.problem import Query
from musexp.memory.bank import Bank
from musexp.memory.base import Estimate, Retriever
from musexp.memory.dgmem.roles import DualGrainRoles
from musexp.memory.dgmem.search import EXEMPLAR, RuleSearch, exemplar_key
from musexp.memory.lab import Lab
from musexp.memory.ranking import blended
from musexp.memory.thresholds import Threshold, resolve


class DualGrainRetriever(RuleSearch, Retriever):
    alpha: float = Field(default=0.8, ge=0, le=1)
    """α: the weight of similarity in a rule's score; utility has the rest."""
    rescale_utility: bool = True
    """Stretch the candidates' utilities to [0, 1] as their similarities are, in place of using them as measured."""
    exemplars: NonNegativeInt = 1
    exemplar_threshold: Threshold = "80%"
    roles: DualGrainRoles = DualGrainRoles()

    @model_validator(mode="after")
    def _retrieves_something(self) -> Self:
        if not (self.categories or self.exemplars):
            raise ValueError("with categories=0 and exemplars=0 nothing is retrieved; use memory=none for that")
        return self

    async def advise(self, state: State, view: str, bank: Bank, lab: Lab) -> Sequence[Advice]:
        advice = []
        if self.categories:
            # Exemplars need no concept summary, so a malformed one costs only the rules.
            for rules in await lab.stages.unless_malformed("test concepts", self._rules(state.query, bank, lab)):
                advice += rules
        if self.exemplars:
            advice += await self._exemplars(state.query, bank, lab)
        return advice

    def estimate(self) -> Estimate:
        return Estimate(reasoner_calls=1 if self.categories else 0)

    async def _rules(self, query: Query, bank: Bank, lab: Lab) -> list[Advice]:
        concepts = await self.roles.summarise(query, lab)
        hits = await self.candidates(await lab.embed(concepts.text), bank, lab)
        return self.best(blended(hits, self.alpha, self.rescale_utility))

    async def _exemplars(self, query: Query, bank: Bank, lab: Lab) -> list[Advice]:
        floor = resolve(self.exemplar_threshold, EXEMPLAR, bank, lab)
        hits = await bank.search(EXEMPLAR, await exemplar_key(query, lab), self.exemplars, floor=floor)
        return [entry.as_advice(similarity, EXEMPLAR) for entry, similarity in hits]
