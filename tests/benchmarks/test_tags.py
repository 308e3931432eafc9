import numpy as np
import pytest

from musexp.benchmarks.tags import QUADRANTS, SIDE, Tags


def test_each_kind_of_tag_is_drawn_in_its_own_quadrant(load):
    problems = load(Tags, size=8)
    assert [problem.query.task for problem in problems] == [*QUADRANTS] * 2
    for problem in problems:
        [picture] = problem.query.pictures
        rows, columns = np.nonzero(np.asarray(picture.open().convert("L")) == 255)
        assert set(zip(columns // (SIDE // 2), rows // (SIDE // 2), strict=True)) == {QUADRANTS[problem.query.task]}
        assert problem.solution == picture.number


def test_a_smaller_set_starts_a_larger_one_and_another_seed_shares_nothing(load):
    small, large, other = (
        [problem.query.fingerprint for problem in load(Tags, size=size, seed=seed)]
        for size, seed in [(4, 0), (8, 0), (8, 1)]
    )
    assert small == large[:4]
    assert len({*large, *other}) == 16


def test_a_path_is_refused(tmp_path):
    with pytest.raises(ValueError, match="reads no files"):
        Tags(path=tmp_path)
