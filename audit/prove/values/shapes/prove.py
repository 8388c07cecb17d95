"""Matches a rule's pattern on each path, and asks Z3 whether the result may differ."""

from __future__ import annotations

from collections.abc import Sequence

import z3

from eqopt.audit.prove.values.proof import Proof
from eqopt.audit.prove.values.shapes import indices, views
from eqopt.audit.prove.values.shapes.evaluate import Evaluator, Scope
from eqopt.audit.prove.values.shapes.indices import JOIN, SPLIT, Index, Value
from eqopt.audit.prove.values.shapes.memrefs import Memref, Rebuilt, matched_views
from eqopt.audit.prove.values.shapes.paths import paths
from eqopt.audit.prove.values.shapes.primitives import as_index
from eqopt.audit.prove.values.shapes.solve import Solver
from eqopt.audit.prove.values.symbols import Inapplicable, Result, Unmodelled
from eqopt.audit.results import AuditOptions
from eqopt.audit.semantics.smt.terms import TRUE, Expr, both, either, negate
from eqopt.frontend.ir.types import INDEX
from eqopt.rules.language.syntax import Kind, Node, Rule

_PATTERNS = ("view", "indexing", "closed")


def is_about_shapes(rule: Rule) -> bool:
    """Whether the rule matches what bit vectors do not model, or are too slow for."""
    return any(
        (node.kind is Kind.OP and node.text.startswith(("affine.", "memref."))) or any(map(node.calls, _PATTERNS))
        for node in rule.patterns[0].walk()
    )


def prove_shapes(rule: Rule, options: AuditOptions, skipped: str | None) -> Proof:
    """Raises Unmodelled."""
    if rule.on_statements or rule.in_place or len(rule.patterns) > 1:
        raise Unmodelled("")
    proof, axioms, applies, solver = Proof(), set[str](), False, Solver(options.solver_seconds)
    for path in paths():
        matcher = _Matcher(Evaluator(path, skipped))
        try:
            label, wrong = matcher.claim(rule)
        except Inapplicable:
            continue
        known = [*path.facts, *path.conditions]
        answer = solver.satisfy([*known, wrong], path.divisions)
        if answer.timed_out:
            proof.timed_out.append((label,))
            return proof
        if answer.model is not None:
            proof.gap = f"Z3 cannot show that the result may replace the match{matcher.described(answer.model)}"
            found = {name: value for name, value in matcher.names.items() if isinstance(value, Index)}
            proof.constants = {name: _bits(answer.model, value) for name, value in found.items() if value.is_constant}
            return proof
        applies = applies or solver.satisfy(known).model is not None
        axioms |= path.axioms
        proof.gaps.others |= path.left_out
    if not applies:
        raise Unmodelled("Z3 finds no match at which it applies")
    proof.proved, proof.axioms = [(label,)], sorted(axioms)
    return proof


class _Matcher:
    def __init__(self, evaluator: Evaluator) -> None:
        self.evaluator, self.path = evaluator, evaluator.path
        self.names: dict[str, Result] = {}
        self.made = 0

    def claim(self, rule: Rule) -> tuple[str, Expr]:
        """The kind of type that the rule is about, and when it goes wrong on this path."""
        path, root = self.path, rule.patterns[0].bare
        is_view = root.calls("view") or root.text in views.VIEWS
        left = (
            self.memref(rule.patterns[0], Memref(path, "the match")) if is_view else self.index(rule.patterns[0], True)
        )
        scope = Scope(self.names)
        self.evaluator.run(rule.clauses, scope)
        right = self.evaluator.value(rule.result, scope)
        if isinstance(left, Memref):
            if not isinstance(right, Memref) or rule.verb == "rewrite":
                raise Unmodelled("Z3 has no model of this result for a view")
            path.need(views.same_type(left.type, right.type))  # or the rule does not apply
            old = left.view
            if isinstance(right, Rebuilt) and not right.fits_source:
                return "memref", either(negate(right.is_valid), negate(old.poison))
            valid = right.is_valid if isinstance(right, Rebuilt) else TRUE
            return "memref", negate(both(valid, views.refines(old, right.view)))
        left = left() if callable(left) else left
        if type(left) is Index:
            right = as_index(path, right)
        elif type(right) is not Value:
            raise Unmodelled("Z3 has no model of this result for a value of any type")
        if rule.verb == "rewrite":
            return "index", either(_differs(left, right), _differs(right, left))
        return "index" if type(left) is Index else "any", _differs(left, right)

    def name(self, node: Node) -> str:
        self.made += 1
        return node.text if node.kind in (Kind.VARIABLE, Kind.NAMED) and node.text != "_" else f"operand {self.made}"

    def bind(self, name: str, value: Result) -> None:
        if name in self.names:
            raise Unmodelled(f"Z3 has no model of `{name}` in two places of this pattern")
        if name != "_":
            self.names[name] = value

    def index(self, node: Node, is_root: bool = False) -> Result:
        """A question about a memref gives a function, to be called once the path has settled what makes the memref."""
        path = self.path
        if node.kind is Kind.VARIABLE:
            if not isinstance(self.names.get(node.text), Index):
                self.bind(node.text, value := indices.unknown(path, self.name(node), node.is_constant_name))
                return value
            return self.names[node.text]
        if node.kind is Kind.LITERAL:
            return as_index(path, self.evaluator.value(node, Scope({})))
        if node.kind is Kind.TYPED and node.text == "index" and not node.bare.calls("closed"):
            return self.index(node.inner, is_root)
        if node.kind is Kind.NAMED and isinstance(value := self.index(node.inner, is_root), Index):
            named = value
            if not node.bare.calls("indexing"):  # the pattern may have looked through an edge, or past a flag
                named = indices.unknown(path, node.text)
                named.makers, named.undefined = [], value.undefined
                path.facts.append(indices.refines(named, value))
            self.bind(node.text, named)
            return named if is_root else value
        if node.calls("indexing"):
            value = indices.unknown(path, "the match" if is_root else self.name(node))
            value.makers = [path.choose((JOIN, SPLIT))]
            indices.indexing(path, value)
            return value
        if node.calls("closed") and is_root and node.parts[0].kind is Kind.VARIABLE:
            path.axioms.add("closed")
            whole, tree = (Value(n, z3.Int(n), z3.Bool(f"{n} is poison")) for n in ("the match", "the tree"))
            path.facts.append(indices.refines(whole, tree))
            self.bind(node.parts[0].text, tree)
            return whole
        if node.kind is Kind.OP and node.text in ("memref.dim", "memref.rank") and is_root:
            memref = self.memref(node.parts[0], Memref(path, self.name(node.parts[0])), is_root=False)
            if node.text == "memref.rank":
                return lambda: Index("", z3.IntVal(memref.form.rank), memref.view.poison)
            axis = self.index(node.parts[1])
            return lambda: memref.size(axis)
        if node.kind is not Kind.OP or (
            is_root and not node.text.startswith("affine.") and not _has_affine(node.parts)
        ):
            raise Unmodelled("Z3 has no model of its pattern")
        return self.evaluator.op(node, [self.operand(part) for part in node.parts], folds=False)

    def operand(self, node: Node) -> Result:
        if node.kind is not Kind.SPREAD:
            return self.index(node)
        self.bind(node.inner.text, operands := indices.unknown_operands(self.name(node.inner)))
        return operands

    def memref(self, node: Node, value: Memref, is_root: bool = True) -> Memref:
        bare = node.bare
        if bare.calls("view") or (bare.kind is Kind.OP and bare.text in (views.CAST, views.SPACE_CAST)):
            value.makers, value.is_matched = matched_views() if bare.calls("view") else [bare.text], True
            value.source = Memref(self.path, self.name(bare.parts[0]), value)
            self.memref(bare.parts[0], value.source, is_root=False)
            if bare.kind is Kind.OP and not is_root:
                value.behind_an_edge()
        elif bare.kind is Kind.VARIABLE and not bare.is_constant_name:
            self.bind(bare.text, value)
        else:
            raise Unmodelled("Z3 has no model of its pattern")
        while node is not bare:
            if node.kind is Kind.NAMED:
                self.bind(node.text, value.seen)
            node = node.inner
        return value

    def described(self, model: Expr) -> str:
        found = []
        for name, value in self.names.items():
            if isinstance(value, Index):
                is_poison = z3.is_true(model.eval(value.poison, True))
                found.append(f"{name} = {'poison' if is_poison else model.eval(value.number, True)}")
            elif type(value) is Memref and "view" in value.__dict__:
                sizes = "x".join(str(model.eval(size, True)) for size in value.view.sizes) or "no axes"
                found.append(
                    f"{name} has the shape {sizes}"
                    + f", from {value.makers[0]}" * (value.makers[0] in views.VIEWS and len(value.makers) == 1)
                )
        return f" where {', '.join(found)}" * bool(found)


def _has_affine(parts: Sequence[Node]) -> bool:
    """Whether the operands, and so the op, are of type index."""
    return any(
        part.bare.text.startswith("affine.") or part.bare.calls("indexing") or _has_affine(part.bare.parts)
        for part in parts
    )


def _bits(model: Expr, value: Index) -> int:
    return int(model.eval(value.number, True).as_long()) % (1 << INDEX.width)


def _differs(old: Value, new: Value) -> Expr:
    return both(negate(old.undefined), either(new.undefined, negate(indices.refines(old, new))))
