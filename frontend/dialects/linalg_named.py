"""The named ops of linalg, each as its subscripts and its scalar body.

Subscripts are written `loops: operand operand ...`, one letter to a loop and `-` for a scalar. A loop that the last
operand lacks is a reduction. A capital is the loop over a window: where there is an `H`, the first operand's `h`
stands for `h * stride + H * dilation`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from eqopt.frontend.dialects.linalg_bodies import ARITY, Body, pooled, product, quantized_product, random_number
from eqopt.frontend.errors import Invalid, require
from eqopt.frontend.ir.attributes import Attribute, OpaqueAttr
from eqopt.frontend.ir.ops import Block, Value
from eqopt.frontend.ir.types import Type
from eqopt.frontend.syntax.properties import Kind, keywords


class Named(NamedTuple):
    inputs: int
    body: Callable[..., Value]  # from a Body and one scalar for each operand
    subscripts: str = ""  # empty where they follow from ranks or properties
    windows: int = 0  # how many strides and dilations it takes


def _enumeration(name: str, words: Sequence[str]) -> Kind:
    kind = keywords({word: OpaqueAttr(f"#linalg.{name}<{word}>") for word in words}, f"a #linalg.{name}<...>")
    return kind._replace(read=lambda reader: reader.attribute(), write=str)


ITERATOR = _enumeration("iterator_type", ("parallel", "reduction"))
TYPE_FUNCTION = _enumeration("type_fn", ("cast_signed", "cast_unsigned"))
ELEMENTWISE_KIND = _enumeration("elementwise_kind", list(ARITY))

# These may override their subscripts with `indexing_maps`.
MATMULS = {
    "linalg.matmul": "mnk: mk kn mn",
    "linalg.batch_matmul": "bmnk: bmk bkn bmn",
    "linalg.batch_reduce_matmul": "bmnk: bmk bkn mn",
}
_PRODUCTS = {
    "dot": "k: k k -",
    "matvec": "mk: mk k m",
    "vecmat": "nk: k kn n",
    "batch_matvec": "bmk: bmk bk bm",
    "batch_vecmat": "bnk: bk bkn bn",
    "mmt4d": "mnkxyz: mkxz nkyz mnxy",
    "batch_mmt4d": "bmnkxyz: bmkxz bnkyz bmnxy",
    "conv_1d": "wW: w W w",
    "conv_2d": "hwHW: hw HW hw",
    "conv_3d": "dhwDHW: dhw DHW dhw",
}
# A star marks those that have a quantized twin, whose name ends in `_q`.
_CONVOLUTIONS = {
    "conv_1d_nwc_wcf": "nwfWc: nwc Wcf nwf",
    "conv_1d_ncw_fcw": "nfwcW: ncw fcW nfw",
    "conv_2d_nhwc_hwcf*": "nhwfHWc: nhwc HWcf nhwf",
    "conv_2d_nhwc_fhwc*": "nhwfHWc: nhwc fHWc nhwf",
    "conv_2d_nchw_fchw*": "nfhwcHW: nchw fcHW nfhw",
    "conv_2d_ngchw_fgchw": "ngfhwcHW: ngchw fgcHW ngfhw",
    "conv_2d_ngchw_gfchw*": "ngfhwcHW: ngchw gfcHW ngfhw",
    "conv_2d_nhwgc_gfhwc*": "nhwgfHWc: nhwgc gfHWc nhwgf",
    "conv_3d_ndhwc_dhwcf*": "ndhwfDHWc: ndhwc DHWcf ndhwf",
    "conv_3d_ncdhw_fcdhw": "nfdhwcDHW: ncdhw fcDHW nfdhw",
    "depthwise_conv_1d_nwc_wc": "nwcW: nwc Wc nwc",
    "depthwise_conv_1d_ncw_cw": "nwcW: ncw cW ncw",
    "depthwise_conv_1d_nwc_wcm": "nwcmW: nwc Wcm nwcm",
    "depthwise_conv_2d_nhwc_hwc*": "nhwcHW: nhwc HWc nhwc",
    "depthwise_conv_2d_nchw_chw": "nhwcHW: nchw cHW nchw",
    "depthwise_conv_2d_nhwc_hwcm*": "nhwcmHW: nhwc HWcm nhwcm",
    "depthwise_conv_3d_ndhwc_dhwc": "ndhwDHWc: ndhwc DHWc ndhwc",
    "depthwise_conv_3d_ncdhw_cdhw": "ndhwDHWc: ncdhw cDHW ncdhw",
    "depthwise_conv_3d_ndhwc_dhwcm": "ndhwmDHWc: ndhwc DHWcm ndhwcm",
}
_POOLINGS = {
    "nwc": "sum max min max_unsigned min_unsigned",
    "ncw": "sum max",
    "nhwc": "sum max min max_unsigned min_unsigned",
    "nchw": "sum max",
    "ndhwc": "sum max min",
}
_KINDS = {"sum": "add", "max": "max_signed", "min": "min_signed"}  # where an op is not named as its function is


def _elementwise(kind: str) -> Named:
    return Named(ARITY[kind], lambda body, *scalars: body.apply(kind, *scalars[:-1]))


def _quantized(subscripts: str, windows: int = 0) -> Named:
    inputs, _, output = subscripts.rpartition(" ")
    return Named(4, quantized_product, f"{inputs} - - {output}", windows)


def _named() -> Iterator[tuple[str, Named]]:
    for name in ("fill", "transpose", "broadcast"):
        yield name, Named(1, lambda _body, scalar, _output: scalar)
    yield "copy", Named(1, lambda body, scalar, _output: body.cast(scalar))
    yield "fill_rng_2d", Named(3, random_number, "mn: - - - mn")
    for kind in ARITY:
        if kind not in ("max_unsigned", "min_unsigned"):
            yield kind.removesuffix("_signed"), _elementwise(kind)
    yield "contract", Named(2, product)
    for name, subscripts in (MATMULS | _PRODUCTS).items():
        yield name.removeprefix("linalg."), Named(2, product, subscripts)
    for name in ("matmul", "batch_matmul"):
        yield f"quantized_{name}", _quantized(MATMULS[f"linalg.{name}"])
    for name, subscripts in _CONVOLUTIONS.items():
        windows = sum(map(str.isupper, subscripts.partition(":")[0]))
        yield name.rstrip("*"), Named(2, product, subscripts, windows)
        if name[-1] == "*":
            yield f"{name[:-1]}_q", _quantized(subscripts, windows)
    for layout, kinds in _POOLINGS.items():
        window = layout.strip("nc").upper()
        for kind in kinds.split():
            body, subscripts = partial(pooled, _KINDS.get(kind, kind)), f"{layout}{window}: {layout} {window} {layout}"
            yield f"pooling_{layout}_{kind}", Named(2, body, subscripts, len(window))


NAMED = {f"linalg.{name}": named for name, named in _named()}
CASTING = (*MATMULS, "linalg.contract", "linalg.copy")  # these take a `cast`


def word_of(kind: Kind, attribute: Attribute | None) -> str:
    for word, value in kind.words.items():
        if value == attribute:
            return word
    raise Invalid(f"expects {kind.description}")


def standard_body(name: str, operand_types: Sequence[Type], properties: Mapping[str, Attribute]) -> Block:
    """The body that the custom syntax of a named op or of linalg.elementwise implies. Raises Invalid if it has none."""
    named = NAMED.get(name) or _elementwise(word_of(ELEMENTWISE_KIND, properties.get("kind")))
    require(len(operand_types) == named.inputs + 1, f"expects {named.inputs + 1} operands, the last an output")
    body = Body(operand_types, name in CASTING and properties.get("cast") == TYPE_FUNCTION.words["cast_unsigned"])
    return body.finish(named.body(body, *body.block.arguments))
