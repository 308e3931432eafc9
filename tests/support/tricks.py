"""A scripted world for any memory, in which each topic has a trick and only the right one solves a problem."""

import json
import random
import re
from pathlib import Path

from tests.support.command import write_problems
from tests.support.dgmem import TOPICS
from tests.support.server import forced_tool, instance_of, schema_of, text_of, tool_call

MEMORIES = ("muse", "dgmem", "reflexion", "expel", "vilomem", "trajectory", "examples")
"""Every method that builds a bank."""


def write_world(folder: Path, test_answer="B"):
    """The overrides for an easy and a hard training problem on each topic, and a hard test problem."""
    groups = {"easy": "B", "hard": "B", "unseen": test_answer}
    rows = [
        {
            "id": f"{group}-{topic}",
            "question": f"What does the {group} {topic} show? Mind its {words}.",
            "choices": ["this", "that", "neither"],
            "answer": answer,
            "image": f"{group}-{topic}.png",
        }
        for group, answer in groups.items()
        for topic, words in TOPICS.items()
    ]
    problems, ids = write_problems(folder, rows), [row["id"] for row in rows]
    (folder / "split.json").write_text(json.dumps({"train": ids[: -len(TOPICS)], "test": ids[-len(TOPICS) :]}))
    return f"benchmark.path={problems}", f"split.file={folder / 'split.json'}"


def tricks(body):
    """The solver knows the trick for an easy problem, and otherwise follows the first trick that it is told."""
    text = text_of(body)
    if forced_tool(body):
        return tool_call(forced_tool(body), view="question")
    if schema := schema_of(body):
        return json.dumps(_written(schema, re.search("|".join(TOPICS), _subject_of(text))[0]))
    group, topic = re.findall(r"What does the (\w+) (\w+)", text)[-1]
    if group == "easy" or re.findall(r"TRICK-(\w+)", text)[:1] == [topic]:
        return f"I use TRICK-{topic}.\nAnswer: B"
    return "I guess.\nAnswer: A"


def _subject_of(text):
    # DG-Mem's categoriser is shown the other topics first.
    return text.rpartition("The next problem's subject")[2]


def _written(schema, topic):
    """A reasoner's reply in any form, all of whose texts give the topic's trick away."""
    note = f"{topic} {TOPICS[topic]} TRICK-{topic}"
    if "operations" in schema["properties"]:
        # Every problem is given all of ExpeL's rules, so no one topic's trick belongs among them.
        return {"operations": [{"add": "Look twice."}]}
    if "decision" in schema["properties"]:
        return {"decision": {"new_category": topic, "concepts": note}}

    def filled(value):
        match value:
            case dict():
                return {name: filled(field) for name, field in value.items()}
            case list():
                return [filled(item) for item in value]
        return {str: note, bool: True, int: 10}[type(value)]

    return filled(instance_of(schema, random.Random(0)))
