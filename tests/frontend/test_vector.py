"""What the vector dialect refuses, and the spellings that it keeps."""

import subprocess

import pytest

from eqopt.frontend.errors import InputError, Source
from eqopt.frontend.text.parser import parse
from eqopt.frontend.text.printer import print_module

V, W, K, M = "vector<4xf32>", "vector<2x4xf32>", "vector<4xi1>", "memref<?x8xf32>"
SUM = f"vector.reduction <add>, %v : {V} into f32"


def program(lines):
    arguments = f"%x: f32, %n: index, %v: {V}, %w: {W}, %k: {K}, %m: {M}, %s: vector<[4]xf32>, %t: tensor<4xf32>"
    return f"func.func @f({arguments}) {{\n{lines}\nreturn\n}}"


def contract(maps, iterators, operands="%v, %v, %x", types=f"{V}, {V} into f32"):
    maps = ", ".join(f"affine_map<{each}>" for each in maps.split(";"))
    return f"vector.contract {{indexing_maps = [{maps}], iterator_types = [{iterators}]}} {operands} : {types}"


def transfer(results, rest=""):
    return (
        f"vector.transfer_read %m[%n, %n], %x{rest} {{permutation_map = affine_map<(i, j) -> ({results})>}} : {M}, {W}"
    )


INVALID = [
    (f"vector.broadcast %v : {V} to vector<8xf32>", "only an axis of size 1"),
    (f"vector.broadcast %v : {V} to vector<[4]xf32>", "only an axis of size 1"),
    (f"vector.shape_cast %w : {W} to {V}", "number of elements"),
    (f"vector.bitcast %v : {V} to vector<4xi16>", "number of bits"),
    (f"vector.transpose %w, [0, 0] : {W} to vector<2x2xf32>", "a permutation"),
    (f"vector.extract %v[4] : f32 from {V}", "index 4"),
    (f"vector.extract %v[0, 0] : f32 from {V}", "more indices"),
    (f"vector.insert %x, %w[0] : f32 into {W}", "expects a vector"),
    (f"vector.extract_strided_slice %v {{offsets = [2], sizes = [3], strides = [1]}} : {V} to vector<3xf32>", "within"),
    (f"vector.insert_strided_slice %v, %w {{offsets = [0, 1], strides = [1]}} : {V} into {W}", "within"),
    (f"vector.shuffle %v, %v [8] : {V}, {V}", "below 8"),
    (f"vector.shuffle %v, %v [] : {V}, {V}", "empty mask"),
    (f"vector.interleave %v, %v : {V} -> {V}", "vector<8xf32>"),
    (f"vector.from_elements %x : {V}", "one scalar for each"),
    (f"vector.constant_mask [5] : {K}", "size 5"),
    (f"vector.create_mask %n, %n : {K}", "one size for each axis"),
    ("vector.scalable.extract %s[1] : vector<2xf32> from vector<[4]xf32>", "a multiple"),
    (f"vector.reduction <xor>, %v : {V} into f32", "cannot combine f32 by <xor>"),
    (f"vector.reduction <sum>, %v : {V} into f32", "one of <add>"),
    (f"vector.multi_reduction <add>, %w, %v [1] : {W} to {V}", "vector<2xf32>"),
    (f"vector.scan <add>, %w, %v {{inclusive = true, reduction_dim = 2}} : {W}, {V}", "no axis 2"),
    (f"vector.outerproduct %s, %v : vector<[4]xf32>, {V}", "only its first axis scalable"),
    (contract("(i) -> (i); (i) -> (i)", '"reduction"'), "one indexing map for each"),
    (contract("(i) -> (i); (i) -> (i + 1); (i) -> ()", '"reduction"'), "projected permutations"),
    (contract("(i) -> (i); (i) -> (i); (i) -> ()", '"parallel"'), "expects a reduction"),
    (contract("(i) -> (i); (i) -> (i); (i) -> ()", '"window"'), "parallel, reduction"),
    (f"vector.maskedload %m[%n], %k, %v : {M}, {K}, {V} into {V}", "1 subscripts"),
    (f"vector.gather %m[%n, %n][%v], %k, %v : {M}, {V}, {K}, {V} into {V}", "integers or indices"),
    (transfer("i, i"), "distinct dimensions"),
    (transfer("i, 1"), "distinct dimensions"),
    (transfer("j"), "a result for each axis"),
    (transfer("j, i", ", %k"), "its mask to be vector<4x2xi1>"),
    (f"vector.transfer_read %t[%n], %x : tensor<4xf32>, {W}", "needs a permutation_map"),
    (f"vector.transfer_read %t[%n], %n : tensor<4xf32>, {V}", "its padding"),
    (
        f"vector.transfer_write %v, %t[%n] {{permutation_map = affine_map<(i) -> (0)>}} : {V}, tensor<4xf32>",
        "broadcast",
    ),
    (f"vector.type_cast %m : {M} to memref<?xvector<8xf32>>", "static shape"),
    (f"vector.mask %k {{ arith.addf %v, %v : {V} }} : {K} -> {V}", "cannot mask arith.addf"),
    (f"vector.mask %k, %x {{ {SUM} }} : {K} -> f32", "cannot have a passthru"),
    (f"vector.mask %k {{ {SUM} vector.yield %x : f32 }} : {K} -> f32", "must yield the results"),
    (f"vector.mask %k {{ vector.transfer_read %m[%n, %n], %x : {M}, {W} }} : {K} -> {W}", "vector<2x4xi1>"),
]


def read(lines):
    return parse(Source("test.mlir", program(lines)))


@pytest.mark.parametrize(("lines", "message"), INVALID)
def test_a_fault_is_located(lines, message):
    with pytest.raises(InputError, match=message) as caught:
        read(lines)
    assert caught.value.position.line == 2


def test_mlir_refuses_them_too(llvm):
    text = "\n// -----\n".join(program(lines) for lines, _ in INVALID)
    done = subprocess.run([llvm.path("mlir-opt"), "--split-input-file"], input=text, capture_output=True, text=True)
    assert done.stdout.count("// -----") == len(INVALID) - 1
    assert "func.func" not in done.stdout


@pytest.mark.parametrize(
    "lines",
    [
        f'%r = "vector.reduction"(%v) <{{kind = #vector<kind< mul >>}}> : ({V}) -> f32',
        f'%r = "vector.outerproduct"(%v, %s) : ({V}, vector<[4]xf32>) -> vector<4x4xf32>',
        f"%r = vector.reduction <add>, %v, fastmath<reassoc> : {V} into f32",
        f"%r = vector.extract %v[0] : vector<1xf32> from {V}",
        f"%r = vector.mask %k {{ %a = {SUM} vector.yield {{note}} %a : f32 }} : {K} -> f32",
        f"%r = vector.multi_reduction <xor>, %w, %v [0, 0, 7] : {W} to {V}",
    ],
)
def test_rare_forms_come_back(llvm, lines):
    assert llvm.generic(print_module(read(lines))) == llvm.generic(program(lines))


def test_a_vector_of_too_many_elements_is_not_taken_apart():
    with pytest.raises(InputError, match="limit of 65536"):
        read("%big = ub.poison : vector<99999999999xi1> vector.to_elements %big : vector<99999999999xi1>")
