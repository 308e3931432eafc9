import pytest
from PIL import Image

from musexp.benchmarks.validation import check_problems
from musexp.core.errors import DataError
from musexp.core.picture import Picture
from musexp.core.problem import Gold, Problem, Query


def problem(name, *pictures, choices=("yes", "no"), letter="A"):
    query = Query(id=name, question="Is it?", choices=choices, pictures=pictures)
    return Problem(query=query, gold=Gold((letter,), "choice"), benchmark="toy")


def test_every_fault_is_listed_at_once_and_sound_problems_are_not(tmp_path):
    (tmp_path / "page.jpg").write_text("<html>Not found</html>")
    sound = problem("sound", Picture.from_image(Image.new("RGB", (4, 4))))
    check_problems([sound])
    faulty = [
        problem("twin"),
        problem("twin"),
        problem("many", choices=tuple(map(str, range(27)))),
        problem("beyond", letter="C"),
        problem("lost", Picture.from_file(tmp_path / "lost.png")),
        problem("page", Picture.from_file(tmp_path / "page.jpg")),
    ]
    with pytest.raises(DataError) as raised:
        check_problems([sound, *faulty])
    expected = [
        "toy/twin: 2 problems have this id",
        "toy/many: its 27 choices are past the limit of 26",
        "toy/beyond: the answer 'C' is not",
        f"toy/lost: Cannot read {tmp_path / 'lost.png'}: No such file",
        f"toy/page: Cannot read {tmp_path / 'page.jpg'}: it is damaged",
    ]
    for line, start in zip(str(raised.value).split("\n  ")[1:], expected, strict=True):
        assert line.startswith(start)


def test_many_faults_of_one_kind_do_not_hide_another(tmp_path):
    twins = [problem(str(number // 2)) for number in range(50)]
    with pytest.raises(DataError, match=r"and 5 more\n  toy/lost"):
        check_problems([*twins, problem("lost", Picture.from_file(tmp_path / "lost.png"))])


def test_a_benchmark_without_problems_is_refused():
    with pytest.raises(DataError, match="no problems"):
        check_problems([])
