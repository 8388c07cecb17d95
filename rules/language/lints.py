"""Rules that could be compiled, but that would never match or would build a broken program."""

from __future__ import annotations

from collections.abc import Iterable

from eqopt.egraph.encode.encoder import ACCESSES
from eqopt.egraph.terms.shaped import STRUCTURED
from eqopt.frontend.errors import InputError
from eqopt.frontend.interfaces import BRANCH, CONSTANT, FOR, IF, VALUE
from eqopt.rules.language.syntax import Kind, Node, Rule, walk
from eqopt.rules.language.vocabulary import Vocabulary

_SPELLINGS = {
    **{name: f"write `{word}(...)`, which is both the affine and the memref op" for name, word in ACCESSES.items()},
    **dict.fromkeys(CONSTANT, "write a number, or an upper-case name for any constant"),
    **dict.fromkeys(FOR, "write `for i in range { ... }`"),
    **dict.fromkeys(IF, "write `if condition { ... }`"),
    "affine.apply": "its map is held as sums, `affine.mul`, `affine.floordiv`, `affine.ceildiv` and `affine.mod`",
}


def lint_spellings(nodes: Iterable[Node]) -> None:
    for node in walk(nodes):
        if node.kind in (Kind.OP, Kind.DO) and node.text in _SPELLINGS:
            raise InputError(f"rules do not name `{node.text}`; {_SPELLINGS[node.text]}", node.position)


def lint_nodes(expressions: Iterable[Node], vocabulary: Vocabulary) -> None:
    for node in walk(expressions):
        _check_shape(node, vocabulary)
        if node.kind is Kind.DO:
            _check_new_statement(node)


def lint_rule(rule: Rule, vocabulary: Vocabulary) -> None:
    """For a rule whose names and kinds are right."""
    for node in walk(rule.patterns):
        _check_shape(node, vocabulary)
    lint_nodes(rule.expressions(), vocabulary)
    known = _names(rule.patterns[:1])
    for position, pattern in enumerate(rule.patterns):
        if pattern.kind is Kind.NAMED and pattern.bare.kind is Kind.BLOCK:
            raise InputError("`@` names one statement, so it stands inside the braces", pattern.position)
        if position and (pattern.bare.kind is Kind.VARIABLE or not known & _names([pattern])):
            raise InputError(
                "a further pattern tells more of a name above, as in `x @ arith.addi(a, b)`", pattern.position
            )
        known |= _names([pattern])
    for target, new in rule.changes:
        if target is not None and target.kind is not Kind.VARIABLE and target.text not in ("[]", "item"):
            raise InputError("left of `->` stands a name from the match, or an item of a list", target.position)
        if new.kind is Kind.BLOCK:
            replaced = [part for part in rule.patterns[0].parts if target is None or part.text == target.text]
            _check_scopes(rule, replaced, new)


def _names(nodes: Iterable[Node]) -> set[str]:
    return {node.text.rstrip("'") for node in walk(nodes) if node.kind in (Kind.VARIABLE, Kind.NAMED)} - {"_"}


def _is_absent(node: Node) -> bool:
    return node.kind is Kind.LIST and not node.parts


def _check_shape(node: Node, vocabulary: Vocabulary) -> None:
    name, at, spreads = node.text, node.position, any(part.kind is Kind.SPREAD for part in node.parts)
    if node.kind is Kind.DO:
        if name in VALUE or name == STRUCTURED:
            raise InputError(
                f"`{name}` is no statement; write it where its value is used, as in `store({name}(...), ...)`", at
            )
    elif node.kind is Kind.OP and (signature := vocabulary.signature(vocabulary.head(node)[0])):
        if len(node.parts) != len(signature.operands) and not spreads:
            raise InputError(f"`{name}` takes {len(signature.operands)} operands", at)
    elif (node.kind, name) == (Kind.CALL, "range") and (len(node.parts) != 3 or spreads):
        raise InputError("`range` takes a lower bound, an upper bound and a step", at)
    elif (node.kind, name) == (Kind.CALL, "shared") and (len(node.parts) != 3 or spreads):
        raise InputError("`shared` takes a count, parameters and a body", at)
    elif node.kind in (Kind.CALL, Kind.OP) and name in ("goto", "affine.min", "affine.max") and not node.parts:
        raise InputError(f"`{name}` needs an operand", at)
    elif node.kind is Kind.FOR:
        carried, yields = node.carried, node.yields
        if _is_absent(carried) != _is_absent(yields) and "_" not in (carried.text, yields.text):
            raise InputError("a loop has both `carry` and `yield`, or neither", at)


def _check_new_statement(node: Node) -> None:
    name, operands, results = node.text, node.operands, node.results
    if name not in ("load", "store", "cf.br", "cf.cond_br", "memref.copy", "memref.dealloc", "func.return"):
        raise InputError(f"a rule cannot make a `{name}`; name a matched one with `@`", node.position)
    if bool(results.parts) != (name == "load"):
        cure = "needs a name for its result, as in `x = load(...)`" if name == "load" else "has no result"
        raise InputError(f"a `{name}` {cure}", node.position)
    if name in BRANCH and len(operands.parts) != (1 if name == "cf.br" else 3):
        raise InputError("write `cf.br(target)` or `cf.cond_br(condition, target, target)`", node.position)


def _check_scopes(rule: Rule, replaced: list[Node], new: Node) -> None:
    """A name that the match binds must be bound again, unless a clause has looked at it and so may know better."""
    built, examined = walk([new]), _names(clause.value for clause in rule.clauses)
    binders = [part for node in built if node.kind is not Kind.BASIC_BLOCK for part in node.binders]
    settled, used = _names(binders) | examined, _names([new])
    for statement in replaced:
        if statement.kind is Kind.NAMED and statement.text in used | examined:
            continue
        if statement.bare.kind in (Kind.FOR, Kind.IF, Kind.DO):
            for name in sorted(_names([statement.bare.results]) - settled):
                message = f"later code may use `{name}`, but the result does not define it; add `let {name} = ...`"
                raise InputError(message, new.position)
        for loop in (node for node in statement.walk() if node.kind is Kind.FOR):
            inside = _names([loop.yields, *(part for part in loop.body.walk() if part.kind is Kind.SPREAD)])
            for code in sorted((inside & used) - examined)[:1]:
                for name in sorted(_names([loop.induction, loop.carried]) - settled):
                    message = (
                        f"`{code}` may use `{name}`, which the result does not bind; add `let {name} = ...` before it"
                    )
                    raise InputError(message, next(node for node in built if node.text == code).position)
