"""Chains and sums of matrix products."""

import functools
import random
import re
from itertools import pairwise

import pytest

from support.optimizing import census, checked, optimized

FLAGGED = """linalg.generic {{iterator_types = ["parallel", "parallel", "reduction"], indexing_maps = [
    affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (k, j)>, affine_map<(i, j, k) -> (i, j)>]}} {operands} {{
  ^bb0(%x: f32, %y: f32, %s: f32):
    %p = arith.mulf %x, %y fastmath<{flags}> : f32
    %t = arith.addf %s, %p fastmath<{flags}> : f32
    linalg.yield %t : f32
  }}"""


def chain(sizes, element="i32", flags=None):
    """The product from left to right."""
    types = [f"tensor<{rows}x{columns}x{element}>" for rows, columns in pairwise(sizes)]
    lines, value, left = [f"%zero = arith.constant {'0.0' if element == 'f32' else 0} : {element}"], "%m0", types[0]
    for k, right in enumerate(types[1:], 1):
        result = f"tensor<{sizes[0]}x{sizes[k + 1]}x{element}>"
        operands = f"ins({value}, %m{k} : {left}, {right}) outs(%z{k} : {result})"
        product = FLAGGED.format(operands=operands, flags=flags) if flags else f"linalg.matmul {operands}"
        lines += [
            f"%e{k} = tensor.empty() : {result}",
            f"%z{k} = linalg.fill ins(%zero : {element}) outs(%e{k} : {result}) -> {result}",
            f"%p{k} = {product} -> {result}",
        ]
        value, left = f"%p{k}", result
    arguments = ", ".join(f"%m{k}: {each}" for k, each in enumerate(types))
    return "\n".join([f"func.func @f({arguments}) -> {left} {{", *lines, f"return {value} : {left}", "}"])


def multiplications(text):
    shapes = re.findall(r"ins\(%\w+, %\w+ : tensor<(\d+)x(\d+)x\w+>, tensor<\d+x(\d+)x", text)
    return sum(int(rows) * int(inner) * int(columns) for rows, inner, columns in shapes)


def optimum(sizes):
    @functools.cache
    def least(i, j):
        return min((least(i, k) + least(k, j) + sizes[i] * sizes[k] * sizes[j] for k in range(i + 1, j)), default=0)

    return least(0, len(sizes) - 1)


@pytest.mark.parametrize("seed", range(4))
def test_a_chain_is_ordered_nearly_as_well_as_can_be(seed):
    random_ = random.Random(seed)
    sizes = [random_.randrange(16, 300) for _ in range(13)]
    assert optimum(sizes) <= multiplications(optimized(chain(sizes))) <= 1.05 * optimum(sizes)


def test_a_reordered_chain_keeps_its_value():
    sizes = [6, 2, 7, 1, 5, 3]
    assert multiplications(checked(chain(sizes))) < multiplications(chain(sizes))


@pytest.mark.parametrize(
    ("flags", "options", "is_reordered"),
    [(None, "", False), (None, "--fast-math", True), ("nnan", "", False), ("reassoc", "", True), ("fast", "", True)],
)
def test_floats_are_reordered_only_under_reassoc(flags, options, is_reordered):
    sizes = [90, 20, 90, 20]
    text = chain(sizes, "f32", flags)
    assert multiplications(optimized(text, options)) == (optimum(sizes) if is_reordered else multiplications(text))


def test_a_product_that_is_needed_anyway_is_not_regrouped():
    text = chain([90, 60, 90, 60])
    both = "tensor<90x90xi32>, tensor<90x60xi32>"
    text = text.replace("-> tensor<90x60xi32> {", f"-> ({both}) {{").replace(
        "%p2 : tensor<90x60xi32>\n}", f"%p1, %p2 : {both}\n}}"
    )
    assert multiplications(optimized(text)) == multiplications(text)


SUM = """func.func @f(%a: !m, %b: !m, %c: !m) -> !m {{
  %zero = arith.constant 0 : i32
  %e = tensor.empty() : !m
  %z = linalg.fill ins(%zero : i32) outs(%e : !m) -> !m
  %p = linalg.matmul ins({} : !m, !m) outs(%z : !m) -> !m
  %q = linalg.matmul ins({} : !m, !m) outs(%z : !m) -> !m
  %r = linalg.add ins(%p, %q : !m, !m) outs(%e : !m) -> !m
  return %r : !m
}}"""


@pytest.mark.parametrize(
    ("first", "second", "products"), [("%a, %b", "%a, %c", 1), ("%a, %c", "%b, %c", 1), ("%a, %b", "%c, %a", 2)]
)
def test_a_common_factor_is_taken_out(first, second, products):
    result = checked("!m = tensor<6x6xi32>\n" + SUM.format(first, second))
    assert census(result)["linalg.matmul"] == products


def test_each_product_gets_a_fill_of_its_own_unless_size_counts():
    text = "!m = tensor<6x6xi32>\n" + SUM.format("%a, %b", "%c, %a").replace("linalg.add", "linalg.mul")
    assert census(checked(text))["linalg.fill"] == 2
    assert census(checked(text, "--cost size"))["linalg.fill"] == 1


def product(left, right, start, element, flags):
    letter, type_ = "f" if element == "f32" else "i", f"tensor<2x2x{element}>"
    text = FLAGGED.format(operands=f"ins({left}, {right} : {type_}, {type_}) outs({start} : {type_})", flags=flags)
    text = text.replace("f32", element).replace("f %", f"{letter} %")
    return f"{text if flags else text.replace(' fastmath<>', '')} -> {type_}"


def test_a_factor_is_taken_out_of_sums_of_bits_that_wrap():
    type_ = "tensor<2x2xi1>"
    before = f"""func.func @f(%a: {type_}, %b: {type_}, %c: {type_}, %d: {type_}) -> {type_} {{
      %first = {product("%a", "%b", "%d", "i1", "")}
      %both = {product("%a", "%c", "%first", "i1", "")}
      return %both : {type_}
    }}"""
    assert census(checked(before, "--rules factor-left --force factor-left"))["arith.muli"] == 1


@pytest.mark.parametrize(("flags", "generics"), [("reassoc", 2), ("reassoc,nnan", 1)])
def test_a_term_joins_a_product_only_if_it_meets_no_new_promise(flags, generics):
    type_, whole = "tensor<2x2xf32>", "affine_map<(i, j) -> (i, j)>"
    before = f"""func.func @f(%a: {type_}, %b: {type_}, %c: {type_}) -> {type_} {{
      %zeros = arith.constant dense<0.0> : {type_}
      %ab = {product("%a", "%b", "%zeros", "f32", "reassoc,nnan")}
      %sum = linalg.generic {{iterator_types = ["parallel", "parallel"], indexing_maps = [{whole}, {whole}, {whole}]}}
          ins(%ab, %c : {type_}, {type_}) outs(%zeros : {type_}) {{
        ^bb0(%x: f32, %y: f32, %old: f32):
          %t = arith.addf %x, %y fastmath<{flags}> : f32
          linalg.yield %t : f32
      }} -> {type_}
      return %sum : {type_}
    }}"""
    after = checked(before, "--rules accumulate-product --force accumulate-product")
    assert census(after)["linalg.generic"] == generics
