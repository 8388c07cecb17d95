"""Wrong rule files get an error that points at the fault and says what to do."""

import re
from random import Random

import pytest

from eqopt.cli import main
from eqopt.frontend.errors import InputError, Source
from eqopt.rules.built_in import library
from eqopt.rules.catalogue import Catalogue
from eqopt.rules.language.check import check_user_rule
from eqopt.rules.language.vocabulary import Vocabulary
from support.rule_text import PROGRAM, check_any_rules, run_rules

ADD = "match arith.addi(x, C)"
STORE = "match { s @ store(v, m, at...) }"
LOOP = "match { r = for i in g carry a = n { b...; yield y } }"
SAME = "refine { r = for i in g carry a = n { b...; yield y } }"

# A dollar marks the place that the error must point at.
IN_A_RULE = [
    ("match $arith.adi(x, 0) rewrite x", "did you mean `arith.addi`?"),
    ("match $addi(x, 0) rewrite x", "did you mean `arith.addi`?"),
    ("match $my.double(x) rewrite x", "declare it first"),
    ("match x $+ 0 rewrite x", "a pattern names its ops"),
    ("match arith.addi($%x, 0) rewrite x", "take no `%`"),
    ("match arith.addi $x, 0 rewrite x", "operands stand in parentheses"),
    ("match arith.addi(x, 0 $rewrite x", "`)`"),
    ("match $arith.constant(C) rewrite C", "an upper-case name"),
    ("match $arith.cmpi(x, x) refine true", "needs one of eq, ne"),
    (f"{ADD}, $y rewrite y", "a further pattern"),
    (f"{ADD} rewrite $y", "`y` is not bound; the names here are C, x"),
    (f"{ADD} rewrite $c", "did you mean `C`?"),
    (f"{ADD} rewrite $addi(x, C)", "did you mean `arith.addi`?"),
    (f"{ADD} rewrite arith.addf($x, C)", "type clash: `x` is an integer, where a float is needed"),
    (f"{ADD} rewrite $arith.addi(x)", "takes 2 operands"),
    (f"{ADD} rewrite $arith.addi<nws>(x, C)", "it takes nsw, nuw"),
    (f"{ADD} rewrite (x : $flaot)", "did you mean `float`?"),
    (f"{ADD} rewrite arith.trunci($arith.extui(x))", "give one, as in `(... : i32)`"),
    (f"{ADD} rewrite $[x]", "a list, where a value is needed"),
    (f"{ADD} rewrite arith.addi(x, $[x])", "where a value is needed; spread it"),
    (f"{ADD} rewrite $x'", "in the condition of `commute`"),
    (f"{ADD} $rewrit x", "did you mean `rewrite`?"),
    (f"{ADD} rewrite x $where p: C == 0", "in that order"),
    (f"{ADD} where is_pow2$(C) rewrite x", "a guard needs a name"),
    (f"{ADD} where $C == 0 rewrite x", "a guard needs a name"),
    (f"{ADD} where p: C $= 0 rewrite x", "write `==`"),
    (f"{ADD} where p: C > 0 &$& C < 4 rewrite x", "write `and`"),
    (f"{ADD} where p: 0 < C $< 4 rewrite x", "do not chain"),
    (f"{ADD} where p: $!is_pow2(C) rewrite x", "write `not`"),
    (f"{ADD} where p: $is_pow(C) rewrite x", "did you mean `is_pow2`?"),
    (f"{ADD} where p: $is_pow2(C, C) rewrite x", "takes (constant)"),
    (f"{ADD} where p: is_pow2($x) rewrite x", "only an upper-case name is known to be constant"),
    (f"{ADD} where p: $x > 0 rewrite x", "`always`"),
    (f"{ADD} where p: has_loops($x) rewrite x", "where code is needed"),
    (f"{ADD} each k in $C rewrite x", "where a list is needed"),
    ("with OP = arith.addi match OP(x, $OP) rewrite x", "needs operands"),
    ("with A, B = $1 match arith.addi(x, A) rewrite x", "needs 2 entries"),
    ("match { $affine.store(v, m, at...) } refine {}", "write `store(...)`"),
    ("match { v = $arith.addi(a, b) } refine {}", "is no statement"),
    ("match { store(v : $f32, m, at...) } refine {}", "only in a rule that replaces one value"),
    (f"{STORE} refine {{ store(v, m, $at) }}", "spread it with `...`"),
    (f"{STORE} refine {{ $load(m, at...) }}", "needs a name for its result"),
    (f"{STORE} refine {{ $func.call(v) }}", "name a matched one with `@`"),
    (f"{STORE} refine $s -> {{}}, v -> v", "the rule's only one"),
    (f"{LOOP} where p: trips($i) == 1 {SAME}", "`i` is a value, where a range is needed"),
    (f"{LOOP} where p: $trips(g) {SAME}", "compare it with something"),
    (f"{LOOP} refine ${{}}", "add `let r = ...`"),
    (f"{LOOP} refine {{ let a = n; $b...; let r = y }}", "add `let i = ...`"),
    (f"{LOOP} refine {{ $r = for i in g carry a = n {{ b... }} }}", "both `carry` and `yield`"),
    (f"{LOOP} refine {{ r = for $g in g carry a = n {{ b...; yield y }} }}", "`g` is a range"),
]
IN_A_FILE = [
    ("$# a comment", "starts with `//`"),
    ("$func.func @f() { return }", "looks like a program"),
    ("rule $Shift {", "in lower case"),
    (f"rule r {{ {ADD} rewrite $x", "is a `}` missing?"),
    (f"$rule r undoes fusee {{ {ADD} rewrite x }}", "did you mean `fuse`?"),
    (f"$rule all {{ {ADD} rewrite x }}", "reserved"),
    (f"rule r {{ {ADD} rewrite x }} $rule r {{ {ADD} rewrite x }}", "already defined at my.rules:1:1"),
    ("op $my.f(x: itn): int {}", "did you mean `int`?"),
    ("op my.f(x: int, $x: int): int {}", "given twice"),
    ("op my.f(x: int): float { means $x }", "type clash"),
]


@pytest.mark.parametrize(("text", "words"), [(f"rule r {{ {body} }}", words) for body, words in IN_A_RULE] + IN_A_FILE)
def test_found_without_a_program(text, words):
    with pytest.raises(InputError) as caught:
        Catalogue([Source("my.rules", text.replace("$", ""))])
    assert words in caught.value.message
    assert caught.value.position.column == text.index("$") + 1


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (f"{ADD} rewrite x", "equated two different constants"),
        (f"{STORE} refine v -> m", "the result is not valid"),
        (f"{STORE} refine {{ cf.br(v) }}", "what it made is no program"),
        (f"{LOOP} where p: accumulators([1], [2]) == a {SAME}", "something that it cannot take"),
    ],
)
def test_found_on_a_program(body, words, tmp_path, capfd):

    rules = f"rule r {{ {body} }}\nrule sum {{ match arith.addi(A, B) rewrite A + B }}"
    (tmp_path / "my.rules").write_text(rules)
    (tmp_path / "in.mlir").write_text(PROGRAM)
    forced = ["--force", "r"] * ("refine" in body)
    assert (
        main(["opt", str(tmp_path / "in.mlir"), "--rule-file", str(tmp_path / "my.rules"), "--rules=user", *forced])
        == 2
    )
    error = capfd.readouterr().err
    assert "my.rules:1:1: error: rule `r`" in error
    assert words in error


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (f"{ADD} rewrite {'-' * 20_000}x", "nest 64 deep"),
        (f"{ADD} let k = [{'x, ' * 1000}x] rewrite x", "1000 terms"),
        (f"with A = {'|'.join(map(str, range(257)))} match arith.addi(x, A) rewrite x", "256 cases"),
        (f"{ADD} rewrite {'9' * 1001}", "too long"),
    ],
    ids=["depth", "terms", "cases", "digits"],
)
def test_limits(body, words):
    with pytest.raises(InputError, match=words):
        Catalogue([Source("my.rules", f"rule r {{ {body} }}")])


def test_a_count_cannot_grow_without_end():
    squares = " ".join(f"let n{k + 1} = n{k} * n{k}" for k in range(60))
    assert not run_rules(f"rule r {{ {ADD} let n0 = 3 {squares} refine n60 }}").chosen


def test_numbers_take_the_type_of_their_place():
    assert run_rules(f"rule r {{ {ADD} each K in [1] refine arith.subi(x, K) }}").chosen["r"]
    loop = "rule r { match { for i in _ { b... } } refine { for k in range(0, 8, 1) { let i = k; b... } } }"
    assert run_rules(loop).chosen["r"]


def test_a_file_as_editors_save_it(tmp_path, capfd):
    text = "// größer\nrule r {\n\tmatch arith.addi(x, 0)\n\trewrite y\n}\n"
    (tmp_path / "my.rules").write_bytes(f"\ufeff{text}".replace("\n", "\r\n").encode())
    assert main(["rules", "--rule-file", str(tmp_path / "my.rules")]) == 2
    assert capfd.readouterr().err.endswith(
        ":4:10: error: `y` is not bound; the names here are x\n\trewrite y\n\t        ^\n"
    )
    saved = f"\ufeff{text.replace('rewrite y', 'rewrite x')}".replace("\n", "\r\n")
    assert [rule.comment for rule in Catalogue([Source("from Python", saved)]).user_rules] == ["größer"]


def test_the_built_in_rules_pass_what_users_must():
    for rule in library().rules:
        check_user_rule(rule, Vocabulary())


TEXTS = sorted({rule.text for rule in library().rules}, key=lambda text: (-len(text), text))
PIECES = [re.findall(r"\w+(?:\.\w+)?\s*|\.\.\.\s*|\S\s*", text) for text in TEXTS]


NOISE = ["", " ", "\n", '"', "'", "\\", "//", "é", "\0", "0", "-", "...", "@", "%", "{", "}"]


def test_mangled_rules():
    for random in map(Random, range(300)):
        parts = list(random.choice(PIECES))
        for _ in range(random.randint(1, 2)):
            at = random.randrange(len(parts))
            alike = [part for part in parts if part[:1].isalnum() == parts[at][:1].isalnum()]
            parts[at] = random.choice(random.choice([alike, alike, NOISE]))
        check_any_rules("".join(parts))
