"""Proves a rule that puts some of its match into both arms of an `if`."""

from __future__ import annotations

from eqopt.audit.prove.claim import Claim
from eqopt.audit.prove.logic.symbols import I1, Symbol, Unmodelled, Value, either
from eqopt.audit.prove.models.axioms import model
from eqopt.audit.prove.models.code import Branch, Code, Statement, Unknown
from eqopt.audit.prove.models.evaluate import Evaluator
from eqopt.audit.prove.models.match import unknown_code
from eqopt.audit.prove.schedules.sites import Gap


@model(axiom=True)
def disjoint(evaluator: Evaluator, pairs: Symbol) -> Value:
    """Any truth value that is defined everywhere in the function."""
    theory = evaluator.theory
    term = theory.fresh("disjoint", arguments=theory.ordered(evaluator.active))
    theory.know(either(term == 0, term == -1))
    return Value(term, I1, indices=evaluator.active)


@model(axiom=True)
def further_nests(evaluator: Evaluator, code: Code) -> Code:
    """The code is these statements and then the others. They define no name for later code, and end no block."""
    theory = evaluator.theory
    if len(code.statements) != 1 or not isinstance(whole := code.statements[0], Unknown):
        raise Unmodelled("the prover expects unknown statements here")

    def split() -> Code:
        if whole.parts:
            raise Unmodelled(f"`{whole.label}` is split in two ways")
        start, rest = (
            unknown_code(theory, f"the {word} of {whole.label}", tuple(whole.mentions)) for word in ("start", "rest")
        )
        rest.is_last = whole.is_last
        whole.parts = start, rest
        theory.records.setdefault("further_nests", []).append((whole, start, rest))
        return Code((start,))

    return theory.once(("further_nests", code), split)


def prove(claim: Claim) -> None:
    """Each way through the result runs the statements of the match, so only the branch itself can go wrong."""
    (old, new), *others = claim.changes
    if others or old is not None or not isinstance(new, Code):
        raise Unmodelled("the rule changes only a part of its match")
    splits = {whole: parts for whole, *parts in claim.solver.theory.records.get("further_nests", [])}
    nameless = [start for start, _ in splits.values()]
    branches: list[Branch] = []
    path: list[Statement] = []
    for each in new.statements:
        if isinstance(each, Branch) and each not in claim.match.statements:
            branches.append(each)
            path += each.then.statements
        else:
            path.append(each)
    matched = [part for each in claim.match.statements for part in splits.get(each, [each])]
    if path != matched or any(each.then.statements != each.otherwise.statements for each in branches):
        raise Unmodelled("the result is not the match, with a part of it in both arms of an `if`")
    for branch in branches:
        condition = branch.condition
        hidden = [each for each in branch.then.statements if each not in nameless]
        if branch.results or condition.mentions or any(getattr(each, "results", True) for each in hidden):
            raise Unmodelled("the prover cannot follow the names around the new `if`")
        if branch.then.statements[-1:] == tuple(matched[-1:]):
            raise Unmodelled("the new `if` may hold a terminator")
        if (found := claim.solver.model(condition.bad)) is not None:
            raise Gap("the new condition is defined", found)
