import pytest

from eqopt.frontend import limits
from eqopt.frontend.errors import InputError, Source
from eqopt.frontend.text.parser import parse
from eqopt.frontend.text.printer import print_module


def read(text):
    return parse(Source("test.mlir", text))


def with_attribute(text):
    return f'"a.b"() {{x = {text}}} : () -> ()'


def nest(depth, opener, closer):
    return "func.func @f(%p: i1) {\n" + opener * depth + closer * depth + "return\n}"


def test_a_chain_of_100_000_ops():
    lines = [f"%{n + 1} = index.add %{n}, %0" for n in range(100_000)]
    text = "\n".join(["func.func @f(%0: index) {", "affine.for %i = 0 to 4 {", *lines, "}", "return", "}"])
    assert print_module(read(text)).count("index.add") == 100_000


@pytest.mark.parametrize(
    ("depth", "opener", "closer"),
    [(limits.MOST_NESTING - 2, "scf.if %p {\n", "}\n"), (limits.MOST_NESTING - 2, '"a.b"() ({\n', "}) : () -> ()\n")],
)
def test_nesting_up_to_the_limit_in_either_form(depth, opener, closer):
    module = read(nest(depth, opener, closer))
    for generic in (False, True):
        assert print_module(read(print_module(module.clone(), generic=generic))) == print_module(module)


@pytest.mark.parametrize(
    "text",
    [
        "[" * (limits.MOST_BRACKETS - 1) + "]" * (limits.MOST_BRACKETS - 1),
        "affine_map<(d0) -> (d0" + " + d0" * (limits.MOST_NESTING - 1) + ")>",
        f"{1 << (limits.MOST_WIDTH - 2)} : i{limits.MOST_WIDTH}",
    ],
    ids=["array", "sum", "integer"],
)
def test_attributes_up_to_the_limits(text):
    assert text in print_module(read(with_attribute(text)))


DOUBLING = "#a0 = [1, 1]\n" + "".join(f"#a{n + 1} = [#a{n}, #a{n}]\n" for n in range(60))
DEEPENING = "#a0 = []\n" + "".join(f"#a{n + 1} = [[[[[[[[#a{n}]]]]]]]]\n" for n in range(100))


@pytest.mark.parametrize(
    "text",
    [
        nest(limits.MOST_NESTING + 1, "scf.if %p {\n", "}\n"),
        "(" * 1_000_000,
        with_attribute("tuple<" * 10_000),
        with_attribute("affine_map<(d0) -> (d0" + " + d0" * 2000 + ")>"),
        with_attribute("affine_map<(d0) -> (" + "- " * 2000 + "d0)>"),
        with_attribute(f"i{limits.MOST_WIDTH + 1}"),
        with_attribute("9" * 10_000),
        with_attribute("tensor<" + "1x" * 1000 + "i1>"),
        " " * (limits.MOST_CHARACTERS + 1),
        DOUBLING,
        DEEPENING,
    ],
    ids=["regions", "brackets", "types", "sum", "signs", "width", "digits", "rank", "size", "doubling", "deepening"],
)
def test_input_past_a_limit_is_refused(text):
    with pytest.raises(InputError, match="the limit of"):
        read(text)
