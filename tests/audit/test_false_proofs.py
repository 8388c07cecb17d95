"""Rules on which the prover and the optimizer could disagree. Each is either not proved, or right on its program."""

import pytest

from eqopt.audit.prove.infer.commute import is_proved
from eqopt.frontend.errors import Source
from eqopt.rules.catalogue import Catalogue
from support.optimizing import counterexamples, optimized

LOOP = "match { loop @ for i in range(low, high, 1) { body... } } limit once: is_original(i) where a: is_index(i)"


def function(parameters, body):
    return f"func.func @f({parameters}) {{\n{body}\nreturn\n}}"


PRINTS = function("", "affine.for %i = 0 to 6 { vector.print %i : index }")
NARROW = function(
    "",
    """%a = arith.constant 0 : i32
    %b = arith.constant 6 : i32
    %s = arith.constant 1 : i32
    scf.for %i = %a to %b step %s : i32 { vector.print %i : i32 }""",
)
SUM = """func.func @f(%m: memref<6xi8>) -> i8 {
  %x = arith.constant 1 : i8
  %r = affine.for %i = 0 to 6 iter_args(%a = %x) -> i8 {
    %v = affine.load %m[%i] : memref<6xi8>
    %b = arith.subi %v, %a : i8
    affine.yield %b : i8
  }
  return %r : i8
}"""
CARRIES = """match { results = for i in range(low, high, 1) carry args = inits { body...; yield next } }
  limit once: is_original(i) where a: is_index(i)"""

CASES = {
    "a division by zero leaves the analysis no case": (
        f"""{LOOP} where b: known_effects(loop) and commute(loop, loop, i < i' or i / 0 == 1)
        refine {{ for k in range(low, high, 1) {{ let i = low + high - 1 - k; body... }} }}""",
        function("%m: memref<1xindex>", "affine.for %i = 0 to 6 { affine.store %i, %m[0] : memref<1xindex> }"),
    ),
    "a second let undoes the first": (
        f"{LOOP} refine {{ for i in range(low, high, 1) {{ let i = i + 1; let i = i - 1; body... }} }}",
        PRINTS,
    ),
    "the bounds of a new range differ in type": (
        """match { for i in range(low, high, 1) { body... } } limit once: is_original(i)
        refine { for k in range(as_index(low), high, 1) { let i = cast(k, low.type); body... } }""",
        NARROW,
    ),
    "any stops at the first item that holds": (
        """match { for i in a { first... } for j in b { second... } }
        where g: any([n == 0 or (n == 1 if trips(b) == 0 else undefined("")) for n in [0, 1]])
        refine { for i in a { first... } }""",
        function(
            "", "affine.for %i = 0 to 2 { vector.print %i : index } affine.for %j = 0 to 3 { vector.print %j : index }"
        ),
    ),
    "all stops at the first item that fails": (
        """match { for i in a { first... } for j in b { second... } }
        where g: not all([n == 1 and (n == 1 if trips(b) == 0 else undefined("")) for n in [0, 1]])
        refine { for i in a { first... } }""",
        function(
            "", "affine.for %i = 0 to 2 { vector.print %i : index } affine.for %j = 0 to 3 { vector.print %j : index }"
        ),
    ),
    "a long shift has a value": (
        f"""{LOOP} let n = 1 + (1 >> 20000) if forced() else 0
        refine {{ for k in range(low + n, high, 1) {{ let i = k; body... }} }}""",
        PRINTS,
    ),
    "a constant is too large for an index": (
        f"""{LOOP} let cut = low + (1 << 64) - 2
        refine {{ for k in range(low, affine.min(cut, high), 1) {{ let i = k; body... }}
                  for m in range(cut, high, 1) {{ let i = m; body... }} }}""",
        PRINTS,
    ),
    "commute takes a name in a bound to have one value": (
        """match { nest @ for i in range(low, high, 1) { inner @ for j in cells { body... } } }
        limit once: is_original(i)
        where a: is_index(i) and known_effects(nest) and unused(i, body) and invariant(cells.step)
        where b: cells.lower == i and cells.upper == i + 1 and cells.step == 1
        where c: commute(inner, inner, j < j')
        refine { for k in range(low, high, 1) { let i = low + high - 1 - k; inner... } }""",
        function(
            "%m: memref<1xindex>",
            """affine.for %i = 0 to 6 {
              affine.for %j = affine_map<(d) -> (d)>(%i) to affine_map<(d) -> (d + 1)>(%i) {
                affine.store %j, %m[0] : memref<1xindex>
              }
            }""",
        ),
    ),
    "a loop binds a carried list that is substituted": (
        f"""{CARRIES}
        refine {{ let args = inits;
                  results = for m in range(low, high, 1) carry args = args {{ let i = m; body...; yield next }} }}""",
        SUM,
    ),
    "two loops share all their names": (
        f"""{CARRIES}
        refine {{ early = for i in range(low, affine.min(low + 2, high), 1) carry args = inits {{ body...; yield next }}
                  results = for i in range(low + 2, high, 1) carry args = early {{ body...; yield next }} }}""",
        SUM,
    ),
    "a count that the prover cannot follow meets two types": (
        """match { for i in range(low, high, 1) { body... } } limit once: is_original(i)
        let n = size(body) let wide = as_index(low) + n let own = low + n
        refine { for k in range(low if is_index(low) else low + 1, high, 1) { let i = k; body... } }""",
        NARROW,
    ),
    "identities takes the first of several lists": (
        f"""{CARRIES} where b: only_accumulate(args, next, body) and may_regroup(args, next)
        let neutral = identities(args, next, [[x - x for x in inits]..., inits...])
        refine {{ totals = for k in range(low, high, 1) carry args = neutral {{
                    let i = k; body...; yield unflagged(args, next) }}
                  let results = merged(args, next, [inits..., totals...]) }}""",
        SUM,
    ),
}


def proves(text):
    catalogue = Catalogue([Source("r.rules", text)])
    return all(is_proved([rule], catalogue.vocabulary) for rule in catalogue.user_rules)


def faults(tmp_path, text, program, rules="user", forced=None):
    (tmp_path / "r.rules").write_text(text)
    result = optimized(
        program, f"--rule-file {tmp_path / 'r.rules'} --rules {rules} --force {forced or rules} --max-rounds 1"
    )
    return counterexamples(program, result)


@pytest.mark.parametrize("case", CASES)
def test_what_is_proved_is_right(tmp_path, case):
    rule, program = CASES[case]
    text = f"rule r in loops, copying {{ {rule} }}"
    assert not (proves(text) and faults(tmp_path, text, program))


def test_loops_that_share_a_name_are_not_matched(tmp_path):
    text = """rule r in loops, copying {
      match { a @ for i in range(low, high, 1) { first... } b @ for j in range(low, high, 1) { second... } }
      limit once: is_original(i)
      where g: is_index(i) and known_effects(a, b) and commute(a, b, j' + 2 < i)
      refine {
        for p in range(low, affine.min(low + 2, high), 1) { let i = p; first... }
        for k in range(low + 2, high, 1) { let i = k; let j = k - 2; first...; second... }
        for z in range(affine.max(low, high - 2), high, 1) { let j = z; second... }
      }
    }"""
    program = function(
        "%m: memref<2x8xindex>",
        """affine.for %i = 0 to 6 {
          affine.store %i, %m[0, %i] : memref<2x8xindex>
          affine.store %i, %m[1, %i] : memref<2x8xindex>
        }""",
    )
    assert proves(text)
    assert not faults(tmp_path, text, program, "user,distribute")


def test_a_guard_on_a_nest_is_about_the_inner_loop_that_matched(tmp_path):
    text = """rule r in loops {
      match { loop @ for i in range(0, 4, 1) { body... } }
      where g: is_index(i) and known_effects(loop) and commute(loop, loop, i < i')
      refine { for i in range(1, 5, 1) { let i = 4 - i; body... } }
    }
    rule s in loops, copying {
      match { nest @ for i in range(0, 3, 1) { for j in range(1, 5, 1) { body... } } }
      where g: is_index(i) and is_index(j) and known_effects(nest) and commute(nest, nest, i < i' and j > j')
      refine { for q in range(1, 5, 1) { for p in range(0, 3, 1) { let i = p; let j = q; body... } } }
    }"""
    program = function(
        "%m: memref<4x5xi8>",
        """affine.for %i = 0 to 3 {
          affine.for %j = 0 to 4 {
            %v = affine.load %m[%i, %j] : memref<4x5xi8>
            affine.store %v, %m[%i + 1, %j + 1] : memref<4x5xi8>
          }
        }""",
    )
    assert proves(text)
    assert not faults(tmp_path, text, program, forced="s")


def test_a_kept_induction_variable_loses_its_old_bounds(tmp_path):
    text = """rule r in loops {
      match { for i in range(0, 4, 1) { body... } }
      where g: is_index(i)
      refine { for i in range(-9, -5, 1) { let i = i + 9; body... } }
    }
    rule s in loops, copying {
      match { for j in range(0, high, 1) { body... } }
      limit once: is_original(j) and not has_loops(body)
      where g: is_index(j) and at_least(high, 1)
      refine { { let j = 0; body... } for k in range(1, high, 1) { let j = k; body... } }
    }"""
    program = function(
        "", "affine.for %i = 0 to 4 { affine.for %j = 0 to affine_map<(d) -> (d)>(%i) { vector.print %j : index } }"
    )
    assert proves(text)
    assert not faults(tmp_path, text, program)


def test_a_loop_that_may_not_end_is_entered_just_when_it_was():
    text = """rule r in loops {
      match { for i in r { body... } }
      refine { repeat C in 2 { for k in r { if C == 1 { let i = k; body... } } } }
    }"""
    assert not proves(text)


def test_a_division_in_the_set_of_an_if_stays_in_its_branch(tmp_path):
    text = """rule r {
      match { if outer { if inner { body... } } }
      refine { if arith.select(outer, inner, false) { body... } }
    }"""
    program = function(
        "%a: index, %b: index",
        """%zero = arith.constant 0 : index
        %c = arith.cmpi sgt, %b, %zero : index
        scf.if %c {
          affine.if affine_set<()[s, t] : (s floordiv t - 1 >= 0)>()[%a, %b] { vector.print %a : index }
        }""",
    )
    assert proves(text)
    assert not faults(tmp_path, text, program)


@pytest.mark.parametrize(("divisor", "is_safe"), [("v", False), ("7", True)])
def test_a_new_division_must_be_safe_outside_its_branch_too(divisor, is_safe):
    text = f"""rule r {{
      match {{ store(v, m, at...) }}
      where g: is_bounded(v) and v.type == "i8"
      refine {{
        r = if arith.cmpi<sgt>(v, 0) {{ yield [v - v / {divisor} + v / {divisor}] }} else {{ yield [v] }}
        store(r[0], m, at...)
      }}
    }}"""
    assert proves(text) == is_safe


def test_a_value_stays_in_the_branch_that_simplifies_it(tmp_path):
    text = """rule r in loops {
      match { if c { store(a, m, at...) } else { store(b, m, at...) } }
      where g: a == b
      refine { store(a, m, at...) }
    }"""
    program = function(
        "%n: index, %m: memref<index>",
        """affine.if affine_set<()[s] : (s - 4 >= 0)>()[%n] {
          %a = affine.min affine_map<()[s] -> (s, 4)>()[%n]
          memref.store %a, %m[] : memref<index>
        } else {
          %b = affine.min affine_map<()[s] -> (s, 4)>()[%n]
          memref.store %b, %m[] : memref<index>
        }""",
    )
    assert proves(text)
    assert not faults(tmp_path, text, program, "user,min-max --schedule user,min-max", "user")


def test_a_buffer_whose_stores_may_go_gets_no_new_load(tmp_path):
    text = """rule r {
      match { a @ store(v, m, at...); store(v, n, to...) }
      refine { a...; y = load(m, at...); store(y, n, to...) }
    }
    rule s {
      match { store(_, m, _...) }
      where g: is_dead(m)
      refine { }
    }"""
    program = function(
        "%m: memref<i8>, %v: i8",
        """%p = memref.alloc() : memref<i8>
        memref.store %v, %p[] : memref<i8>
        memref.store %v, %m[] : memref<i8>""",
    )
    assert proves(text)
    assert not faults(tmp_path, text, program)


def test_a_named_statement_has_the_very_constant_that_its_pattern_shows(tmp_path):
    text = """rule r in loops {
      match { l @ x = load(m, at...); s @ store(0, n, to...) }
      where g: never_writes(s, l) and unused(x, [n, to...])
      refine { s...; l... }
    }"""
    program = """func.func @f(%m: memref<i8>) -> (i8, memref<i8>) {
      %n = memref.alloc() : memref<i8>
      %x = memref.load %m[] : memref<i8>
      %y = arith.xori %x, %x : i8
      memref.store %y, %n[] : memref<i8>
      return %x, %n : i8, memref<i8>
    }"""
    assert proves(text)
    text += "rule z in loops { match arith.xori(x, x) refine 0 }"
    for seed in range(8):  # any other extractor takes the constant
        assert not faults(tmp_path, text, program, f"user --extractor random --seed {seed}", "r")
