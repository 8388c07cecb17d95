import random
from itertools import combinations

from eqopt.explain.picture import _Box, _lay_out


def test_any_graph_is_laid_out_without_overlap():
    """Rules that undo each other make cycles, and a class may have no link at all."""
    chance = random.Random(0)
    for _ in range(600):
        size = chance.randint(1, 28)
        boxes = {
            number: _Box(
                [], ["x" * chance.randint(1, 30)], [(0, chance.randrange(size), "", False) for _ in range(links)]
            )
            for number, links in enumerate(chance.choices(range(4), k=size))
        }
        width, height = _lay_out(boxes)
        assert all(0 < box.x < box.x + box.width < width and 0 < box.y < height for box in boxes.values())
        assert all(a.y != b.y or a.x + a.width < b.x or b.x + b.width < a.x for a, b in combinations(boxes.values(), 2))
