"""Holds the prover's axioms against the interpreter.

A probe is a rule that is right just if a function keeps its promise. It is forced on generated programs, where it must
fire and change nothing that can be seen. With the promise broken it must go wrong on one of them, or it tests nothing.
"""

import re
from collections import defaultdict
from functools import cache
from pathlib import Path
from random import Random

import pytest

from eqopt.audit.prove import statements
from eqopt.audit.prove.models import axioms
from eqopt.audit.prove.values.advice import holds
from eqopt.audit.results import AuditOptions
from eqopt.audit.semantics.interpreter import Ending, Inputs, Interpreter
from eqopt.audit.semantics.interpreter.behaviour import Storage, Window
from eqopt.frontend.errors import Source
from eqopt.frontend.interfaces import REDUCTION
from eqopt.frontend.ir.types import INDEX
from eqopt.frontend.semantics.meaning.scalars import POISON
from eqopt.rules.catalogue import Catalogue
from support.optimizing import counterexamples, module, optimizer

MEMORY = "memref<24xindex>"


class Writer:
    """Small loops on two buffers, which end and stay within bounds."""

    def __init__(self, seed):
        self.random, self.lines, self.made = Random(seed), [], 0
        self.pick = lambda *choices: self.random.choice(choices)

    def value(self, text):
        self.made += 1
        self.lines.append(f"%v{self.made} = {text}")
        return f"%v{self.made}"

    def affine(self, names):
        a, b, n = self.pick(*names), self.pick(*names), self.pick(0, 1, 2, 3)
        body = self.pick("a", "a", f"a + {n}", "a + b", f"a floordiv 2 + {n}", f"8 - a + {n}", "(a + b) mod 3", n)
        return self.value(f"affine.apply affine_map<(a, b) -> ({body})>({a}, {b})")

    def access(self, names):
        memref, at = self.pick("%m", "%n"), self.affine(names)
        stored = self.pick(at, self.affine(names), self.affine(names))
        if self.random.random() < 0.4:
            stored = self.value(f"memref.load {self.pick('%m', '%n')}[{self.affine(names)}] : {MEMORY}")
        self.lines.append(f"memref.store {stored}, {memref}[{at}] : {MEMORY}")

    def loop(self, names, body):
        self.made += 1
        name, lower = f"%i{self.made}", self.pick(0, 0, 1)
        upper = self.pick(0, 3, 4, 4, *[f"affine_map<(a) -> (a + 1)>({each})" for each in names[-1:] * 2])
        self.lines.append(f"affine.for {name} = {lower} to {upper} step {self.pick(1, 1, 2)} {{")
        body([*names, name])
        self.lines.append("}")

    def flat(self):
        self.loop([], self.access)

    def nest(self):
        self.loop([], lambda names: self.loop(names, self.access))

    def square(self):
        self.lines += ["affine.for %i = 0 to 3 {", "affine.for %j = 0 to 3 {"]
        self.access(["%i", "%j"])
        self.lines.append("} }")

    def pair(self):
        self.several(between=0)

    def several(self, between=2):
        def effect(names):
            self.access(names) if self.random.random() < 0.55 else self.lines.append(
                f"vector.print {self.affine(names)} : index"
            )

        self.loop([], effect)
        for _ in range(between):
            self.access([self.value(f"arith.constant {self.pick(0, 1)} : index")])
        self.loop([], effect)

    def uneven(self):
        def body(names):
            self.loop(names, self.access)
            if self.random.random() < 0.5:
                self.access(names)

        self.loop([], body)

    def temporary(self):
        """A loop fills a buffer, which is then read in one of several ways, or not at all."""
        buffer, other = self.value(f"memref.alloc() : {MEMORY}"), self.value(f"memref.alloc() : {MEMORY}")

        def body(names):
            self.lines.append(f"affine.store {names[0]}, {buffer}[{names[0]}] : {MEMORY}")
            if self.random.random() < 0.3:
                self.access(names)

        self.lines.append("affine.for %i = 0 to 4 {")
        body(["%i"])
        self.lines.append("}")
        source, type_ = self.pick(buffer, other, other), MEMORY
        if way := self.pick("", "", "cast", "realloc"):
            type_ = "memref<?xindex>" if way == "cast" else "memref<30xindex>"
            source = self.value(f"memref.{way} {source} : {MEMORY} to {type_}")
        self.lines.append(f"affine.store {self.value(f'affine.load {source}[2] : {type_}')}, %m[0] : {MEMORY}")

    def strided(self):
        type_ = f"memref<4xindex, strided<[{self.pick('1', '2', '?')}]>>"
        stride = type_.split("[")[1][0].replace("?", self.value("arith.constant 0 : index"))
        view = self.value(
            f"memref.reinterpret_cast %m to offset: [0], sizes: [4], strides: [{stride}] : {MEMORY} to {type_}"
        )
        self.lines.append(f"affine.for %i = 0 to 4 {{ affine.store %i, {view}[%i] : {type_} }}")

    def calls(self):
        call = f"func.call {self.pick('@fresh', '@same')}(%n) : ({MEMORY}) -> {MEMORY}"
        first, second = self.value(call), self.value(call)
        for number, memref in enumerate((first, second)):
            self.lines.append(f"affine.store {self.value(f'arith.constant {number} : index')}, {memref}[0] : {MEMORY}")
        self.lines.append(f"affine.store {self.value(f'affine.load {first}[0] : {MEMORY}')}, %m[0] : {MEMORY}")

    def poisoned(self):
        def body(names):
            amount = self.value(f"affine.apply affine_map<(a) -> (a + {self.pick(1, 63)})>({names[0]})")
            found = self.value(
                f"arith.{self.pick('shli', 'shrui', 'addi', 'muli', 'minsi')} {names[0]}, {amount} : index"
            )
            self.lines.append(f"memref.store {found}, %m[{names[0]}] : {MEMORY}")

        self.loop([], body)

    def narrow(self):
        numbers = self.pick(-3, 90), self.pick(5, 100, 127), self.pick(1, 7, 25)
        lower, upper, step = (self.value(f"arith.constant {number} : i8") for number in numbers)
        unsigned = self.pick("", "", "unsigned")
        self.lines.append(f"scf.for {unsigned} %i = {lower} to {upper} step {step} : i8 {{ vector.print %i : i8 }}")

    def reduction(self):
        type_ = self.pick("i8", "i8", "f32")
        integers = ("addi", "muli", "xori", "maxsi", "minui", "subi")
        op = self.pick(*integers) if type_ == "i8" else self.pick("addf", "addf", "maximumf", "minnumf")
        flags = "overflow<nsw>" * (op == "addi")
        numbers = [100, -100, 101, -99, 3] if type_ == "i8" else [2.0**24, 1.0, 1.0, -(2.0**24), 3.0]
        table = self.value(f"memref.alloca() : memref<5x{type_}>")
        for k, number in enumerate(numbers):
            self.lines.append(
                f"affine.store {self.value(f'arith.constant {number} : {type_}')}, {table}[{k}] : memref<5x{type_}>"
            )
        start = self.value(f"arith.constant {self.pick(*numbers[1:3])} : {type_}")
        self.lines += [
            f"%r = affine.for %i = 0 to 5 iter_args(%a = {start}) -> {type_} {{",
            f"%x = affine.load {table}[%i] : memref<5x{type_}>",
            f"%b = arith.{op} {self.pick('%a, %x', '%x, %a')} {flags} : {type_}",
            self.pick("", "", f"vector.print %a : {type_}"),
            f"affine.yield %b : {type_} }}",
            f"vector.print %r : {type_}",
        ]


def program(shape, count):
    functions = [
        f"func.func @fresh(%m: {MEMORY}) -> {MEMORY} {{ %b = memref.alloc() : {MEMORY} return %b : {MEMORY} }}",
        f"func.func @same(%m: {MEMORY}) -> {MEMORY} {{ return %m : {MEMORY} }}",
    ]
    for seed in range(count):
        getattr(writer := Writer(seed), shape)()
        head = f"func.func @f{seed}(%m: {MEMORY} {{llvm.noalias}}, %n: {MEMORY} {{llvm.noalias}}) {{"
        functions += [head, *writer.lines, "return }"]
    return "\n".join(functions)


STORE = "match { w @ store(x, m, at...) }"
LOOP = "match { loop @ for i in r { body... } } limit once: is_original(i)"
BACKWARDS = "for k in range(0, trips(r), 1) { let i = nth(r, trips(r) - 1 - k); body... }"
IN_LOCKSTEP = f"""{LOOP} where a: has_loops(body) and known_effects(loop) and bounds_invariant(body, i)
  and commute(loop, loop, i < i' and earlier_in_body())
  refine {{ lockstep C in trips(r) {{ let i = nth(r, C); body... }} }}"""
# The even and the odd iterations gather their own results.
REGROUPED = """match { results = for i in r carry args = inits { body...; yield next } } limit once: is_original(i)
  where a: accumulators(args, next) == args and only_accumulate(args, next, body) and may_regroup(args, next)
  let neutral = copies(identities(args, next, inits), 2)
  refine {
    even = for k in range(0, 5, 2) carry args = share(neutral, 0, 2) { let i = k; body...; yield unflagged(args, next) }
    odd = for n in range(1, 5, 2) carry args = share(neutral, 1, 2) { let i = n; body...; yield unflagged(args, next) }
    let results = merged(args, next, [inits..., even..., odd...])
  }"""
# A loop goes if it writes only a buffer that nothing reads.
UNREAD = """match { loop @ for _ in _ { body... } later... } first w in stores(body) let b = w.memref.allocation[0]
  where a: known_effects(loop) and all([identical(each.statement, w) for each in loop.accesses if each.writes])
  where b: not b.escapes and %s refine { later... }"""
NO_USERS = "without(b.users, w) == []"
NO_LOADS = """not b.is_viewed and all([name_of(each) == "load" for each in without(b.users, w)])
  and loads_from(later, w.memref) == []"""

# For each axiom: the programs, the probe, and a change that breaks the promise.
PROBES = {
    "==": (
        "nest",
        f"{STORE} where a: x == at[0] refine w -> {{ store(arith.addi(at[0], 0), m, at...) }}",
        ("x == at[0]", "true"),
    ),
    "interval": (
        "nest",
        f"""{STORE} where a: interval(x) != []
        refine w -> {{ store(arith.maxsi(arith.minsi(x, interval(x)[1]), interval(x)[0]), m, at...) }}""",
        ("interval(x)[1]", "interval(x)[0]"),
    ),
    "is_steady": (
        "narrow",
        f"""{LOOP} where a: is_steady(r) refine {{
          for k in range(as_index(r.lower), as_index(r.upper), as_index(r.step)) {{ let i = cast(k, i.type); body... }}
        }}""",
        ("is_steady(r)", "true"),
    ),
    "known_trips": (
        "narrow",
        f"""{LOOP} where a: known_trips(r) != [] let count = known_trips(r)[0]
        refine {{ for k in range(0, count, 1) {{ let i = r.lower + cast(k, i.type) * r.step; body... }} }}""",
        ("count, 1", "count + 1, 1"),
    ),
    "never_poison": (
        "poisoned",
        """match { for i in r { w @ store(x, m, at...) } } limit once: is_original(i) where a: never_poison(x)
        refine { for k in r { let i = k; if arith.cmpi<ne>(x, 12345) { w... } } }""",
        ("never_poison(x)", "true"),
    ),
    "unused": (
        "nest",
        f"{LOOP} where a: unused(i, body) refine {{ for k in r {{ let i = r.lower; body... }} }}",
        ("unused(i, body)", "true"),
    ),
    "invariant": (
        "nest",
        """match { for i in r { for j in inner { body... } } } limit once: is_original(j) where a: invariant(inner, i)
        refine { for i in r {
          for k in range(inner.lower, substituted(inner.upper, [i], [r.lower]), inner.step) { let j = k; body... }
        } }""",
        ("invariant(inner, i)", "true"),
    ),
    "substituted": (
        "flat",
        """match { for i in r { store(x, m, at...) } } limit once: is_original(i)
        refine { for k in r { let y = substituted(x, [i], [k]); let i = k; store(y, m, at...) } }""",
        ("[k]", "[k + 1]"),
    ),
    "commute": (
        "nest",
        f"{LOOP} where a: commute(loop, loop, i < i') refine {{ {BACKWARDS} }}",
        ("i < i'", "i + 9 < i'"),
    ),
    "known_effects": (
        "pair",
        """match { a @ for i in r { first... } b @ for j in s { second... } } limit once: is_original(j)
        where g: known_effects(a, b) and commute(a, b) refine { for k in s { let j = k; second... } a... }""",
        ("known_effects(a, b)", "true"),
    ),
    "stuck_behind": (
        "several",
        """match { a @ for i in r { first... } between...; b @ for j in s { second... } } limit once: is_original(i)
        where g: known_effects(a, between) let stuck = stuck_behind(between, a)
        refine { without(between, stuck)...; for k in r { let i = k; first... } stuck...; b... }""",
        ("stuck_behind(between, a)", "{}"),
    ),
    "earlier_in_body": ("square", IN_LOCKSTEP, ("earlier_in_body()", "i' < i")),
    "bounds_invariant": ("nest", IN_LOCKSTEP, ("bounds_invariant(body, i)", "true")),
    "accumulators": ("reduction", REGROUPED, ("accumulators(args, next) == args", "true")),
    "only_accumulate": ("reduction", REGROUPED, ("only_accumulate(args, next, body)", "true")),
    "may_regroup": ("reduction", REGROUPED, ("may_regroup(args, next)", "true")),
    "identities": ("reduction", REGROUPED, ("identities(args, next, inits)", "inits")),
    "unflagged": ("reduction", REGROUPED, ("unflagged(args, next)", "next")),
    "merged": ("reduction", REGROUPED, ("[inits..., even..., odd...]", "[even..., odd...]")),
    "copies": ("reduction", REGROUPED, ("copies(identities(args, next, inits), 2)", "[inits..., inits...]")),
    "perfect_nest": (
        "uneven",
        f"""{LOOP} let nest = perfect_nest(loop) let j = nest[1].induction
        refine {{ for k in r {{ let i = k; for n in nest[1].range {{ let j = n; nest[1].body... }} }} }}""",
        ("perfect_nest(loop)", "[loop, inner_loops(body)...]"),
    ),
    "replaced": (
        "nest",
        f"""{LOOP} let all = nested(body, "store")
        refine {{ for k in r {{ let i = k; replaced(body, all, [{{ w...; w... }} for w in all])... }} }}""",
        ("{ w...; w... }", "{}"),
    ),
    ".accesses": ("temporary", UNREAD % NO_USERS, ("loop.accesses", "w.accesses")),
    ".users": ("temporary", UNREAD % NO_USERS, (NO_USERS, "true")),
    ".is_viewed": ("temporary", UNREAD % NO_LOADS, ("not b.is_viewed", "true")),
    ".is_exact": (
        "strided",
        """match { for i in r { w @ store(x, m, at...) } } limit once: is_original(i) where a: w.accesses[0].is_exact
        refine { for k in range(0, 4, 1) { let i = 3 - k; w... } }""",
        ("w.accesses[0].is_exact", "true"),
    ),
    ".allocates": (
        "calls",
        """match { x = func.call(m); again @ y = func.call(m) }
        where a: known_effects(again) and again.accesses == [] and not again.allocates refine y -> x""",
        ("not again.allocates", "true"),
    ),
    "share": ("reduction", REGROUPED, ("share(neutral, 1, 2)", "share([neutral..., inits...], 2, 3)")),
}
COUNTS = defaultdict(lambda: 16, reduction=40, pair=50, several=30, nest=30, square=40, temporary=40)


def observed(top, count):
    storages = tuple(Storage(INDEX, tuple(range(start, start + 24))) for start in (100, 200))
    inputs = Inputs(tuple(Window(k, 0, 24, 0, (24,), (1,)) for k in range(2)), storages)
    interpreter = Interpreter(top)
    return [interpreter.run(f"f{seed}", inputs) for seed in range(count)]


def refines(before, after):
    """Poison may become anything."""
    ours, theirs = dict(before.scalars()), dict(after.scalars())
    same = ours.keys() == theirs.keys() and all(ours[key] in (POISON, theirs[key]) for key in ours)
    return same and after.ending is before.ending


@pytest.fixture(scope="module")
def goes_wrong(tmp_path_factory):
    @cache
    def run(shape, probe):
        path, text = tmp_path_factory.mktemp("probes") / "probe.rules", program(shape, COUNTS[shape])
        path.write_text(f"rule probe in copying {{ {probe} }}")
        result = optimizer(f"--rule-file {path} --rules probe --force probe --max-rounds 1").run(module(text))
        assert result.chosen["probe"], "it never fires"
        pairs = zip(*(observed(each, COUNTS[shape]) for each in (module(text), result.module)), strict=True)
        compared = [not refines(before, after) for before, after in pairs if before.ending is Ending.RETURNS]
        assert len(compared) > COUNTS[shape] / 2
        return any(compared)

    return run


@pytest.mark.parametrize("axiom", PROBES)
def test_the_function_keeps_its_promise(goes_wrong, axiom):
    shape, probe, (kept, broken) = PROBES[axiom]
    assert axiom in probe
    assert not goes_wrong(shape, probe)
    assert goes_wrong(shape, probe.replace(kept, broken))


@pytest.mark.parametrize("axiom", ["no-overflow"])
def test_a_run_in_which_an_index_overflows_is_left_out(axiom):
    text = """func.func @f(%a: index, %b: index) -> index {
      %sum = affine.apply affine_map<(a, b) -> (a * 3 + b)>(%a, %b)
      return %sum : index
    }"""
    random, interpreter, endings = Random(0), Interpreter(module(text)), set()
    for _ in range(60):
        a, b = (random.getrandbits(random.choice([8, 39, 63])) for _ in range(2))
        behaviour = interpreter.run("f", Inputs((a, b)))
        endings.add(behaviour.ending)
        assert behaviour.ending is Ending.OUT_OF_MODEL or behaviour.results[0].contents[0] == a * 3 + b < 1 << 63
    assert endings == {Ending.RETURNS, Ending.OUT_OF_MODEL}


def test_no_argument_is_poison_as_a_bound():
    """The second function computes its bound even where the first does not."""
    loops = ["scf.for %i = %zero to %a step %one {", "scf.for %j = %zero to %b step %one {"]
    before, after = (
        f"""func.func @f(%a: index, %b: index, %m: memref<index>) {{
          %zero = arith.constant 0 : index
          %one = arith.constant 1 : index
          {" ".join(order)} memref.store %one, %m[] : memref<index> }} }}
          return
        }}"""
        for order in (loops, loops[::-1])
    )
    assert not counterexamples(before, after)


@pytest.mark.parametrize("op", REDUCTION)
def test_an_accumulator_may_be_regrouped(op):
    """By Z3, at each type that a value rule is proved at. Float sums and products need `reassoc`."""
    head, text = op + "<reassoc>" * (op in ("arith.addf", "arith.mulf")), REDUCTION[op].identity
    least = "1 << (width(x) - 1)"
    identity = {"least": least, "greatest": f"({least}) - 1"}.get(text, text)
    catalogue = Catalogue([Source("laws.rules", f"""
      rule associative {{ match {head}({head}(x, y), z) refine {head}(x, {head}(y, z)) }}
      rule commutative {{ match {head}(x, y) refine {head}(y, x) }}
      rule identity {{ match {head}(x, C) where is-identity: C == {identity} rewrite x }}""")])  # fmt: skip
    for rule in catalogue.user_rules:
        assert holds([rule], catalogue.vocabulary, AuditOptions()), rule.name


def test_each_axiom_has_its_line_and_its_test():
    here = Path(__file__).parent
    prover = Path(statements.__file__).parent
    on_statements = set(prover.rglob("*.py")) - set((prover / "values").rglob("*.py"))
    sources = "".join(path.read_text() for path in on_statements)
    named = {"no-overflow", *axioms.AXIOMS, *re.findall(r'axioms\.add\("(.*?)"\)', sources)}
    docs = here.parents[1] / "docs"
    pages = "".join(path.read_text("utf-8") for path in (docs / "axioms.md", *docs.glob("proving-*.md")))
    rows = re.findall(r"^\| (`.*?`) \|", pages, re.M)
    assert named - set(re.findall(r"`(.*?)`", " ".join(rows))) == set()
    tests = "".join(path.read_text() for path in here.glob("test_axioms*.py"))
    labels = re.findall(r'^    "(.*?)": |parametrize\("axiom", \["(.*?)"', tests, re.M)
    assert named - {name for label in labels for name in "".join(label).split(", ")} == set()
