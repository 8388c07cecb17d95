"""The schema is the one place that knows the kinds of term and the order of their children."""

import re
from pathlib import Path

import pytest

from eqopt.egraph.runtime.database import Database
from eqopt.egraph.runtime.engine import Engine
from eqopt.egraph.runtime.snapshot import Snapshot
from eqopt.egraph.terms import CONSTRUCTORS, KINDS, Name, Origin, Terms
from eqopt.egraph.terms.constructors import from_node
from eqopt.frontend.ir.types import INDEX

ROOT = Path(__file__).parents[2]
BY_POSITION = re.compile(r"\.kids\[|,\)? \*?\w+\)? = \w+\.kids$|\.kind (==|!=) \"(" + "|".join(KINDS) + ')"')


@pytest.mark.parametrize("folder", ["egraph", "rules", "extract", "audit", "driver"])
def test_terms_are_read_by_field_name(folder):
    files = [path for path in (ROOT / folder).rglob("*.py") if ROOT / "egraph/terms" not in path.parents]
    files = [path for path in files if ROOT / "audit/prove/tensors" not in path.parents]  # its values are no terms
    lines = [(path.name, line) for path in files for line in path.read_text().splitlines()]
    assert lines
    assert [(name, line) for name, line in lines if BY_POSITION.search(line)] == []


@pytest.mark.parametrize("name", [name for name in CONSTRUCTORS if name != "None"])
def test_each_constructor_comes_back_from_egglog_as_it_went_in(name):
    terms, constructor = Terms(), CONSTRUCTORS[name]
    value = terms.name(INDEX, Origin())
    makers = {
        "Val": lambda: terms.name(INDEX, Origin()),
        "Vals": lambda: terms.list([terms.name(INDEX, Origin()) for _ in range(4)]),
        "Stmt": lambda: terms.make("Pin", (value,)),
        "Seq": lambda: terms.sequence([terms.make("Pin", (terms.name(INDEX, Origin()),))]),
    }
    given = {"head": "some.op", "flags": value.flags if constructor.kind is Name else 7, "id": terms.index(3).id}
    plain = {key: given.get(key, terms.type_number(INDEX)) for key in constructor.kind.columns}
    term = from_node(terms, constructor, plain, tuple(makers[sort]() for sort in constructor.children.values()))
    database = Database(Engine([]), [(terms, 0)], [])
    database.members[0].add([term])
    database.flush()
    snapshot = Snapshot(database)
    (reading,) = snapshot.readings
    (row,) = [row for each, row in snapshot.nodes() if each is constructor and reading.term(row.output) is term]
    assert reading.whole([(constructor, row.output, row.inputs)], [], []).forms == {term: [term]}
