import pickle

from eqopt.frontend.errors import Source
from eqopt.frontend.ir.flat import Numbering, flatten, unflatten
from eqopt.frontend.semantics.functions import bodies
from eqopt.frontend.semantics.verifier import verify
from eqopt.frontend.text.parser import parse
from eqopt.frontend.text.printer import print_module

BLOCKS = """func.func @f(%a: i32 loc("a"), %p: i1) -> i32 {
  cf.br ^later
^exit(%r: i32):
  %s = arith.addi %r, %x {mark} : i32 loc("s")
  return %s : i32
^later:
  %x = arith.muli %a, %a overflow<nsw> : i32
  cf.cond_br %p, ^exit(%x : i32), ^later
}"""


def flat(text):
    return flatten(bodies(parse(Source("in", text)))[0].regions[0], Numbering())


def test_a_body_comes_back_whole(examples):
    for text in [BLOCKS, *[path.read_text() for path in examples]]:
        module = parse(Source("in", text))
        before = print_module(module, generic=True)
        for function in bodies(module):
            labels = Numbering()
            sent = pickle.dumps(flatten(function.regions[0], labels))
            function.regions[0] = unflatten(pickle.loads(sent), list(labels))
        verify(module)
        assert print_module(module, generic=True) == before


def test_names_do_not_tell_bodies_apart_but_all_else_does():
    assert flat(BLOCKS) == flat("\n" + BLOCKS.replace("%x", "%y").replace("^exit", "^out"))
    for old, new in [("nsw", "nuw"), ("{mark}", ""), ("%r, %x", "%x, %r"), ("i32", "i64")]:
        assert flat(BLOCKS) != flat(BLOCKS.replace(old, new))
