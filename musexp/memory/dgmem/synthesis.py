"""The schema synthesiser. It takes rules and nothing else, so no rollout or exemplar can reach it."""

from collections.abc import Sequence
from typing import Self

from pydantic import PositiveInt, model_validator

from musexp.core.concurrency import gather
from musexp.core.settings import Settings
from musexp.memory.dgmem.rules import Rule, between
from musexp.memory.lab import Lab
from musexp.memory.roles import Roles


class Synthesis(Settings):
    most_rules: PositiveInt = 10
    """In one category's schema."""
    batch: PositiveInt = 200
    """The most rules read in one call. More are merged in batches, and the results merged in turn."""

    @model_validator(mode="after")
    def _merging_ends(self) -> Self:
        if self.batch < 2 * self.most_rules:
            raise ValueError("batch must be at least twice most_rules, so that every round of merging leaves fewer")
        return self

    async def schema_from(self, reflections: Sequence[Rule], roles: Roles, lab: Lab) -> list[Rule]:
        """One category's reflections as distinct rules that are phrased for all of it."""
        distinct = list(dict.fromkeys(reflections))
        if len(distinct) > self.batch:
            batches = [distinct[start : start + self.batch] for start in range(0, len(distinct), self.batch)]
            merged = await gather(self.schema_from(batch, roles, lab) for batch in batches)
            return await self.schema_from([rule for rules in merged for rule in rules], roles, lab)
        most = roles.fitting(self.most_rules, lab)
        reply = await roles.ask(lab, between(1, most), "schema", rules=distinct, most=most)
        return list(dict.fromkeys(reply.rules))
