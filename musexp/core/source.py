"""Parts whose results change when their code is edited."""

import ast
import inspect
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from musexp.core.hashing import fingerprint
from musexp.core.settings import Part


class Algorithm(Part):
    """A method, agent or tool. Its source is part of its identity, so editing it rebuilds what it made."""

    def identity(self) -> dict[str, Any]:
        kind = type(self)
        return {**super().identity(), "class": kind.__qualname__, "source": source_digest(kind.__module__)}


@cache
def source_digest(module: str) -> str:
    """Names the code of a module and of all that it imports from its own layer, or its user's folder."""
    file = Path(inspect.getfile(sys.modules[module]))
    root = file.parents[module.count(".") + (file.name == "__init__.py")]
    scope = ".".join(module.split(".")[:2]) if module.startswith("musexp.") else ""
    sources: dict[str, str] = {}
    pending = [module]
    while pending:
        name = pending.pop()
        path = root.joinpath(*name.split("."))
        found = [each for each in (path.with_suffix(".py"), path / "__init__.py") if each.is_file()]
        if found and name.startswith(scope) and name not in sources:
            sources[name] = found[0].read_text(encoding="utf-8")
            package = name if found[0].name == "__init__.py" else name.rpartition(".")[0]
            pending.extend(_imports(sources[name], package))
    return fingerprint(sources)


def _imports(source: str, package: str) -> Iterator[str]:
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            anchor = package.rsplit(".", node.level - 1)[0] if node.level else ""
            base = ".".join(filter(None, [anchor, node.module]))
            yield base
            yield from (f"{base}.{alias.name}" for alias in node.names)
