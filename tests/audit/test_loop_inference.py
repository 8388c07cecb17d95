"""The guards that `audit --infer` finds for loop rules."""

import pytest

from eqopt.audit.prove.infer.commute import commute_guard, is_proved, needless_strength
from eqopt.frontend.errors import Source
from eqopt.rules.catalogue import Catalogue
from eqopt.rules.language.drafts import with_clauses
from support.optimizing import checked

LOOP = "for i in range(low, high, 1) { body... }"
BACKWARDS = "for k in range(low, high, 1) { let i = low + high - 1 - k; body... }"
IS_INDEX = "where is-index: is_index(i)"
KNOWN = f"{IS_INDEX} where known: known_effects(loop)"
IN_BLOCKS = """for t in range(low, high, 16) {
  let end = affine.min(t + 16, high);
  for k in range(t, end, 1) { let i = t + end - 1 - k; body... }
}"""


def text(match, guards, result):
    return (
        f"rule r in loops, copying {{ match {{ {match} }} limit once: is_original(i) {guards} refine {{ {result} }} }}"
    )


def rule(*parts):
    catalogue = Catalogue([Source("r.rules", text(*parts))])
    return catalogue.user_rules, catalogue.vocabulary


@pytest.mark.parametrize(
    ("match", "guards", "result", "conditions"),
    [
        (f"loop @ {LOOP}", KNOWN, BACKWARDS, ["commute(loop, loop, i < i')"]),
        (
            LOOP,
            IS_INDEX,
            BACKWARDS,
            [f"known_effects({{ {LOOP} }})", f"commute({{ {LOOP} }}, {{ {LOOP} }}, i < i')"],
        ),
        (
            f"loop @ {LOOP}",
            KNOWN,
            IN_BLOCKS,
            ["commute(loop, loop, i < i' and (i' - low) / 16 <= (i - low) / 16)"],
        ),
        (
            f"loop @ {LOOP}",
            KNOWN,
            """for a in range(low + 300, high, 1) { let i = a; body... }
               for b in range(low, affine.min(low + 300, high), 1) { let i = b; body... }""",
            ["commute(loop, loop, i - low < 300 and i' - low >= 300)"],
        ),
        (
            "for i in r { first...; second... }",
            "where apart: unused(first, second) where known: known_effects({ for i in r { first...; second... } })",
            "for i in r { first... } for i in r { second... }",
            ["commute({ for i in r { second... } }, { for i in r { first... } }, i < i')"],
        ),
        (
            "a @ for i in r { first... } b @ for j in s { second... }",
            "where apart: unused(a, b) where known: known_effects(a, b)",
            "b...; a...",
            ["commute(a, b)"],
        ),
    ],
)
def test_the_guard_holds_of_just_what_moves(match, guards, result, conditions):
    cases, vocabulary = rule(match, guards, result)
    assert not is_proved(cases, vocabulary)
    found = commute_guard(cases, vocabulary)
    assert [guard.partition(": ")[2] for guard in found] == conditions
    assert is_proved(with_clauses(cases, found, vocabulary), vocabulary)


def test_a_guard_that_asks_too_little_gets_a_companion():
    guards = f"{KNOWN} where no-dependence-reversed: commute(loop, loop, i + 1 == i')"
    found = commute_guard(*rule(f"loop @ {LOOP}", guards, BACKWARDS))
    assert found == ["where no-dependence-reversed-2: commute(loop, loop, i < i')"]


def test_no_guard_mends_a_lost_iteration():
    assert commute_guard(*rule(f"loop @ {LOOP}", KNOWN, BACKWARDS.replace("high, 1", "high - 1, 1"))) == []


@pytest.mark.parametrize(
    ("when", "result", "note"),
    [
        ("i < i'", IN_BLOCKS, "stronger than it need be"),
        ("i < i'", LOOP, "with no `commute`"),
        ("i < i'", BACKWARDS, None),
        ("i != i'", BACKWARDS, None),
    ],
)
def test_a_guard_that_asks_too_much_is_named(when, result, note):
    notes = list(needless_strength(*rule(f"loop @ {LOOP}", f"{KNOWN} where g: commute(loop, loop, {when})", result)))
    assert [note in each for each in notes] == [True] * bool(note)


@pytest.mark.parametrize(("distance", "fires"), [(15, False), (16, True)])
def test_the_optimizer_decides_an_inferred_guard(tmp_path, distance, fires):
    (guard,) = commute_guard(*rule(f"loop @ {LOOP}", KNOWN, IN_BLOCKS))
    (tmp_path / "r.rules").write_text(text(f"loop @ {LOOP}", f"{KNOWN} {guard}", IN_BLOCKS))
    program = f"""func.func @f(%m: memref<64xi8>) {{
      affine.for %i = 0 to 40 {{
        %v = affine.load %m[%i] : memref<64xi8>
        affine.store %v, %m[%i + {distance}] : memref<64xi8>
      }}
      return
    }}"""
    result = checked(program, f"--rule-file {tmp_path / 'r.rules'} --rules r --force r")
    assert result.count(".for ") == 1 + fires
