"""Model-written replies in the styles of today's chat and reasoning models, by the kind of trap that they hold."""

import pytest

from musexp.core.pool import Pool
from musexp.core.problem import Gold, Problem, Query
from musexp.scoring.extraction import extract
from musexp.scoring.scorer import Scorer

COLOURS = ("red", "blue", "green", "yellow")
ANGLES = ("30°", "45°", "60°", "90°")
LENGTHS = ("3√2", "2√{3}", "4", "\\frac{5}{2}")


def pick(reply, choices=COLOURS):
    return extract(reply, Query(id="q", question="Which?", choices=choices))


@pytest.fixture
async def outcome():
    scorer = Scorer(pool := Pool())

    async def outcome(gold, reply):
        problem = Problem(query=Query(id="q", question="What?"), gold=Gold((gold,)), benchmark="test")
        return (await scorer.score(problem, reply)).outcome

    yield outcome
    await pool.aclose()


@pytest.mark.parametrize(
    "reply",
    [
        "### ✅ Final Answer:\n> **B. blue**",
        "**Correct option: B**\n\nOption A (red) is the hat.",
        "Answer — B\n\nThe hat is red and the door is green.",
        "Answer = B",
        "**Answer** B",
        "Answer: <b>B</b>",
        "Answer: $LETTER = B",
        "The answer appears to be B.",
        "I'd go with (B), as (A) is the hat.",
        "<final_answer>B</final_answer>",
        "<SUMMARY>Compare (A) with the rest.</SUMMARY>\n<CONCLUSION>B</CONCLUSION>",
        '{"final_answer": "B", "confidence": 0.9, "runner_up": "(A)"}',
        "{'answer': 'B', 'reason': 'not (A)'}",
        "◁think▷The answer is A. Hmm no.◁/think▷B",
        "[THINK]The answer is A. Hmm no.[/THINK]B",
        "**B — blue.** The hat is red (A), but the question asks about the scarf.",
        "**(B) blue**\n\n**Why the others are incorrect:**\n* **(A) red:** the hat.\n* **(C) green:** the door.",
        "(A) red: no.\n(B) blue: this matches.\n(C) green: no.\n\nOption B is correct.",
        "A. red: no.\nB. blue: yes.\nC. green: no.\n\nThis corresponds to option **B**.",
        "I can't be sure in this light. It is most likely blue.",
        "If the lamp is white, the answer is B.",
        "Answer: A CT scan would show it as blue.",
    ],
)
def test_the_pick_is_found(reply):
    assert pick(reply) == "B"


@pytest.mark.parametrize(
    "aside",
    [
        "*If you meant the hat, the answer is A.*",
        "A common wrong answer is A, since the hat is red.",
        "Reason for this answer: (C) would need more light.",
        "**Why C is not the correct answer:** green is the door.",
        "This is the best choice: the red thing is a hat.",
        "The answer is supported by the red hat beside it.",
        "Let me know if you want to go over (C) as well.",
        "Wait, let me check. Yes, it is blue.",
    ],
)
@pytest.mark.parametrize("answer", ["Answer: B", "The correct answer is **B**."])
def test_an_aside_does_not_replace_the_answer(answer, aside):
    assert pick(f"{answer}\n\n{aside}") == "B"


@pytest.mark.parametrize(
    "reply",
    [
        "I'm unable to view the image. Describe it, and I can help you choose between (A) red and the rest.",
        "I don't see a scarf in this image. There is a red hat. Could you share another picture?",
        "Unfortunately, the image is too blurry to tell whether it is red.",
        "The image does not show a red scarf.",
        "Option A can be ruled out.",
        "Option A doesn't fit the picture.",
        "Is it option A? Hard to say from this angle.",
        "Hmm, maybe the answer is A? Let me check the other side.",
        "One might think the answer is C. The lamp is misleading.",
        "Let's go through the options.\n\n**Option A: red.** The hat is this colour, and",
        "Option A is the hat. Option C is the door.",
        "Answer:\nA. red - no\nB. blue - perhaps\nC. green - no",
        'I need to zoom in on the red hat.\n<tool_call>\n{"name": "zoom"}\n</tool_call>',
        "Option (A) looks plausible at first.\n\n\\boxed{\\text{None}}",
        "Answer: A\n\nWait, that is the hat. The scarf is blue, so it should be B.",
        "Answer: B and C are both plausible.",
        "The answer is B if the lamp is white, and C if it is not.",
    ],
)
def test_what_commits_to_no_option_gives_none(reply):
    assert pick(reply) is None


@pytest.mark.parametrize(
    ("choices", "reply", "letter"),
    [
        (ANGLES, "The answer is A = 60°.", "C"),
        (ANGLES, "First 30° is given. Then $\\boxed{75^\\circ}$", None),
        (ANGLES, "Answer: 44°\nThe given angle was 30°.", None),
        (ANGLES, "Answer: 44°\nThe closest option is B.", "B"),
        (LENGTHS, "AB = \\sqrt{12}, so\n\\[\\boxed{2\\sqrt{3}}\\]", "B"),
        (LENGTHS, "So the length is $\\boxed{2.5}$.", "D"),
        (("left", "right"), "All right, let me look closer.", None),
        (("left", "right"), "That's right, I see the dog. It sits to the left of the car.", "A"),
        (("C", "B", "A"), "C. A", "C"),
        (("bar", "café"), "Answer: cafe\N{COMBINING ACUTE ACCENT}", "B"),
    ],
)
def test_options_are_told_from_what_resembles_them(choices, reply, letter):
    assert pick(reply, choices) == letter


async def test_a_value_is_read_in_any_typography_and_is_not_taken_for_its_first_digits(outcome):
    cases = [
        ("Answer: 12½", "12.5", "12"),
        ("Answer: 12 1/2", "12.5", "12"),
        ("Answer: 10⁴", "10000", "10"),
        ("Answer: 3.2 × 10⁻³ m", "0.0032", "3.2"),
        ("Answer: \N{NON-BREAKING HYPHEN}3", "-3", "3"),
        ("Answer: $- 3$", "-3", "3"),
        ("Answer: negative 3", "-3", "3"),
        ("Answer: \\(1\\,200\\)", "1200", "1"),
        ("\\boxed{1,\\!200}", "1200", "200"),
        ("Answer: 12 million", "12000000", "12000"),
        ("\\boxed{12\\,\\Omega}", "12", "1"),
        ("\\boxed{\\sqrt{12} \\text{ cm}}", "2\\sqrt{3}", "12"),
        ("\\boxed{[2014,\\ 2016]}", "[2014, 2016]", "2014"),
        ("Answer: Yes — both bars are equal.", "yes", "no"),
        ("I can see a tower.\n\n**Paris**", "Paris", "tower"),
        ('{\n  "final_answer": 12,\n  "confidence": 0.9\n}', "12", "0.9"),
        ("There are 12 objects:\n\n- 5 cubes\n- 7 spheres", "12", "7"),
        ("Start with 10 objects. Remove 2.\n\nThat leaves 8 objects.", "8", "2"),
        ("Answer: 12\n\n(If the hidden ones count, the answer would be 14.)", "12", "14"),
        ("Answer: 8\n\nReason for this answer: 10 objects minus 2.", "8", "10"),
    ]
    found = {reply: [await outcome(right, reply), await outcome(wrong, reply)] for reply, right, wrong in cases}
    assert found == {reply: ["correct", "wrong"] for reply, *_ in cases}


@pytest.mark.parametrize(
    ("gold", "reply"),
    [
        ("2", "I'm not able to tell people's ages. The image shows 2 men in suits."),
        ("2", "Let me count. In the first row there are 2 cubes. In the second row there"),
        ("5", "There are 12 objects. Of these, 5 are cubes."),
        ("10", "So the answer is 10. Wait, I missed two at the back. That makes 12."),
        ("8", "\\boxed{8} objects remain, or \\boxed{9} with the hidden one."),
    ],
)
async def test_a_number_in_passing_earns_nothing(outcome, gold, reply):
    assert await outcome(gold, reply) != "correct"
