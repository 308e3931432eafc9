"""What an experiment's config says about its report.

report:
  baseline: {memory: dgmem, ablation: none}
  protocol: {backbone: [gpt-5-nano, gemini-3-flash], agent: cot, benchmark.limit: null}
  published: {paper: DG-Mem, table: ablation}

`baseline` and `protocol` take the dotted keys under `settings` in a run's `results.json`. A part stands for its
name (`memory`, `agent`, `benchmark`) or its model (`backbone`, `reasoner`, `judge`, `embedder`). A list holds
alternatives, unless the setting is itself a list, and `null` means not set. No field chooses the figures: a report
draws all that its runs allow.
"""

from typing import Annotated

from pydantic import AfterValidator, JsonValue

from musexp.analysis.published import checked_choice
from musexp.core.settings import Settings


class ReportSpec(Settings):
    baseline: dict[str, JsonValue] = {}
    """The rows that the others are set against. By default they are those without memory."""
    protocol: dict[str, JsonValue] = {}
    """The paper's settings. The report lists where runs depart from them.

    A run is held to `reasoner.*`, `embedder.*` and `source.*` only if it has that part, and to `memory.build.*`
    or `memory.retrieval.*` only if its memory has that setting.
    """
    published: Annotated[dict[str, JsonValue], AfterValidator(checked_choice)] = {}
    """The reported figures that belong beside these runs, by the columns of `analysis/published.csv`.

    A remark in brackets may be left out, so `DG-Mem` finds `DG-Mem (arXiv 2608.23268)`.
    """
