"""When a proof on scalars is one on vectors and tensors too.

A constant is a splat, an analysis speaks of every lane, and a scalar condition of `select` is its own splat. If each
op is element-wise, a lane of either side is then the scalar rule on that lane of the operands, poison included.
Undefined behaviour in a lane of the result means some in that lane of the match, and so in the match as a whole.
"""

from __future__ import annotations

from eqopt.audit.prove.values.fast_math import ROUNDING_FLAGS, ops_in
from eqopt.audit.prove.values.symbols import Symbolic
from eqopt.egraph.terms.heads import FLAGS
from eqopt.frontend.interfaces import ELEMENTWISE
from eqopt.rules.language.syntax import Kind, Node, Rule, reached
from eqopt.rules.language.vocabulary import Vocabulary

_SELECT = "arith.select"
_SCALARS = ("index", "i1", "bool")  # constraints that no vector meets
_FREEDOMS = sum(FLAGS[flag] for flag in ROUNDING_FLAGS)


def _takes_scalars_only(name: str) -> bool:
    info = ELEMENTWISE.get(name)
    return info is not None and any(slot.constraint in _SCALARS for slot in info.operand_slots + info.result_slots)


def is_scalar(pattern: Node) -> bool:
    """Whether no vector can match."""
    node = pattern.bare
    if node.kind is not Kind.OP or node.text not in ELEMENTWISE:
        return False
    return _takes_scalars_only(node.text) or any(map(is_scalar, node.parts[node.text == _SELECT :]))


def obstacle(rule: Rule, vocabulary: Vocabulary) -> str | None:
    """Why the ops of the rule may not act lane by lane."""
    made = reached([*rule.patterns[1:], *rule.expressions()])
    nodes = [*made, *rule.patterns[0].walk()]
    for node in nodes:  # grows
        declaration = vocabulary.declarations.get(node.text) if node.kind is Kind.OP else None
        if declaration and declaration.meaning:
            nodes += declaration.meaning.walk()
            made += declaration.meaning.walk()
        elif node.kind is Kind.OP and node.text not in ELEMENTWISE:
            return f"{node.text} is not known to be element-wise"
    return next((f"{n.text} takes no vectors" for n in made if n.kind is Kind.OP and _takes_scalars_only(n.text)), None)


def has_one_shape(rule: Rule, vocabulary: Vocabulary) -> bool:
    """Whether tensors must all have the same sizes for either side to be defined. A `select` may choose between two."""
    meanings = [op.meaning for name, op in vocabulary.declarations.items() if name in rule.ops and op.meaning]
    return not rule.patterns[1:] and _SELECT not in rule.ops | {node.text for node in reached(meanings)}


def shared_choice(*sides: Symbolic) -> str | None:
    """A proof may use a flag's freedom in another way for each input, but a scalar condition serves all lanes."""
    for select in (op for side in sides for op in ops_in(side) if op.head == _SELECT):
        condition = select.operands[0]
        if condition.choices or any(op.flags & _FREEDOMS and "cmpf" not in op.head for op in ops_in(condition)):
            return "its flags leave a choice in the condition of a `select`, which all lanes may share"
    return None
