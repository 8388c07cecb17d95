"""What must hold of the parser on any text at all."""

from eqopt.frontend.errors import InputError, Source
from eqopt.frontend.text.parser import parse
from eqopt.frontend.text.printer import print_module


def check_any_text(text):
    """Either a located error, or a module that reads back the same from both printed forms."""
    try:
        module = parse(Source("input.mlir", text))
    except InputError as error:
        assert error.position is not None
        assert str(error).startswith("input.mlir:")
        return
    for generic in (False, True):
        again = parse(Source("output.mlir", print_module(module, generic=generic, exact=True)))
        assert [op.name for op in again.walk()] == [op.name for op in module.walk()]
