"""A round as an egglog program that needs nothing else: schema, input, rules, schedule and the solvers' answers."""

from __future__ import annotations

import json

from eqopt.egraph.encode.storage import symbol
from eqopt.egraph.terms import Const
from eqopt.extract.labels import label
from eqopt.observer import Round


def to_egglog(round_: Round) -> str:
    """The program knows types, names and constants by number, so comments at the top say what they are."""
    terms = round_.program.terms
    constants = [term for term in terms.all if isinstance(term, Const)]
    legend = [
        "One round of eqopt. Rows of Holds, Stopped and Reply<n> are the recorded answers to guards and solvers,",
        "so they are right for this input and these rules only.",
        'From Python, run the command (include "FILE"): given this text itself, egglog 13.2 may run out of memory.',
        *[
            f"(StmtAt {body.id}) is the body of @{_quoted(symbol(function, 'sym_name'))}"
            for function, body in round_.program.bodies.items()
        ],
        *[f"type {number} is {_quoted(type_)}" for number, type_ in enumerate(terms.types)],
        *[f"(Name {name.flags} _) is {_quoted(label(name))}" for name in terms.names if label(name) != "%_"],
        *[f"(Const {constant.id} _) is {_quoted(label(constant))}" for constant in constants],
    ]
    commands = [text.strip() for text in round_.log if text.strip()]
    return "\n".join([*[f"; {line}" for line in legend], "", *commands, "(print-size)", ""])


def _quoted(thing: object) -> str:
    """The user's text must not break out of its comment."""
    return json.dumps(str(thing))[1:-1].replace('\\"', '"')
