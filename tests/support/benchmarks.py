"""Made-up rows in the schemas of the public benchmarks."""

import base64

import pyarrow
import pyarrow.parquet
from PIL import Image

from musexp.core.pixels import save


def png(shade):
    return save(Image.new("RGB", (8, 6), (shade, 200, 30)), "PNG")


def image(shade):
    """A cell of a `datasets.Image` column."""
    return {"bytes": png(shade), "path": f"{shade}.png"}


def text_image(shade):
    return base64.b64encode(png(shade)).decode()


def shades(problem):
    return [picture.open().getpixel((0, 0))[0] for picture in problem.query.pictures]


def write_table(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), path)
    return path


def mmmu_row(number=1, subject="Art_Theory", **cells):
    return {
        "id": f"validation_{subject}_{number}",
        "question": "Which is it? <image 1>",
        "options": "['red', \"it's blue\"]",
        "explanation": "",
        "image_1": image(number),
        **{f"image_{column}": None for column in range(2, 8)},
        "img_type": "['Paintings']",
        "answer": "B",
        "topic_difficulty": "Easy",
        "question_type": "multiple-choice",
        "subfield": "Colour",
    } | cells


def mathvista_row(number=1, **cells):
    return {
        "pid": str(number),
        "question": "How long is the line?",
        "image": f"images/{number}.jpg",
        "decoded_image": image(number),
        "choices": None,
        "unit": None,
        "precision": None,
        "answer": "3",
        "question_type": "free_form",
        "answer_type": "integer",
        "metadata": {"task": "geometry problem solving", "skills": ["algebra", "geometry"], "grade": "not applicable"},
        "query": "Hint: a finished prompt, which is not used.",
    } | cells


def mme_row(number=1, **cells):
    return {
        "index": number,
        "question": "Where is the crane?",
        "multi-choice options": ["(A) Top left", "(B) Top right", "(C) Below", "(D) Centre", "(E) There is none"],
        "answer": "E",
        "category": "Perception/Remote Sensing",
        "l2-category": "position",
        "bytes": text_image(number),
    } | cells


def hrbench_rows(questions, first_shade=0):
    """Four rotations of each question, which are not adjacent."""
    return [
        {
            "index": turn * questions + number,
            "question": f"What is on roof {number}?",
            **{letter: ["a flag", "a cat", "a bell", "a fan"][(at - turn) % 4] for at, letter in enumerate("ABCD")},
            "answer": "ABCD"[turn],
            "category": ["single", "cross"][number % 2],
            "cycle_category": turn,
            "image": text_image(first_shade + number),
        }
        for turn in range(4)
        for number in range(questions)
    ]
