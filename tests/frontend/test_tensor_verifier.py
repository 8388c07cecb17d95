"""What the verifier refuses in the tensor, linalg and bufferization dialects."""

import pytest

from eqopt.frontend.errors import InputError, Source
from eqopt.frontend.text.parser import parse

HEAD = """!A = tensor<2x3xf32> !B = tensor<3x2xf32> !V = tensor<2xf32> !M = memref<2x3xf32> !I = tensor<2x1xi32>
func.func @f(%a: !A, %b: !B, %v: !V, %m: !M, %i: !I, %x: f32, %n: index, %p: i1, %t: tensor<2x1x2xf32>) {"""


def program(line):
    return f"{HEAD}\n{line}\nreturn\n}}"


def maps(*results, loops="i, j"):
    return f"indexing_maps = [{', '.join(f'affine_map<({loops}) -> ({each})>' for each in results)}]"


def generic(*results, arguments="%e: f32, %o: f32", body="linalg.yield %e : f32", result="-> !V"):
    head = f'linalg.generic {{{maps(*results)}, iterator_types = ["parallel", "reduction"]}}'
    return f"{head} ins(%a : !A) outs(%v : !V) {{ ^bb0({arguments}): {body} }} {result}"


def forall(inside):
    return f"scf.forall (%k) in (2) shared_outs(%o = %a) -> !A {{ scf.forall.in_parallel {{ {inside} }} }}"


def pad(result, arguments="%k: index", value="%x : f32"):
    return f"tensor.pad %v low[1] high[2] {{ ^bb0({arguments}): tensor.yield {value} }} : !V to tensor<{result}>"


def pack(tiling):
    return f"linalg.pack %a {tiling} into %t : !A -> tensor<2x1x2xf32>"


INSERTION = "tensor.parallel_insert_slice %v into %a[0, 0] [2, 1] [1, 1] : !V into !A"
INVALID = [
    ("tensor.empty() : tensor<?xf32>", "one size for each dynamic"),
    ("tensor.empty() : tensor<*xf32>", "a ranked tensor"),
    ("tensor.splat %n : !A", "'input' to be f32"),
    ("tensor.from_elements %x : !V", "one operand for each element"),
    ("tensor.cast %a : !A to !B", "compatible shapes"),
    ("tensor.cast %v : !V to tensor<2xi32>", "element type"),
    ("tensor.bitcast %v : !V to tensor<2xi16>", "one width"),
    ("tensor.extract %a[%n] : !A", "1 subscripts for a tensor of rank 2"),
    ("tensor.insert %n into %v[%n] : !V", "'scalar' to be f32"),
    ("tensor.extract_slice %a[0] [2] [1] : !A to !V", "2 entries"),
    ("tensor.extract_slice %a[0, 1] [1, 2] [1, 2] : !A to !V", "reaches outside"),
    ("tensor.extract_slice %v[2] [0] [1] : !V to tensor<0xf32>", "reaches outside"),
    ("tensor.extract_slice %a[0, 0] [2, 2] [1, 1] : !A to !V", "shape of its sizes"),
    ("tensor.insert_slice %v into %a[0, 0] [%n, 1] [1, 1] : !V into !A", "shape of its sizes"),
    ("tensor.concat dim(0) %a, %b : (!A, !B) -> tensor<5x?xf32>", "one size on axis 1"),
    ("tensor.concat dim(0) %v, %v : (!V, !V) -> !V", "size 4 on axis 0"),
    ("tensor.concat dim(1) %v : (!V) -> !V", "a dimension of its operands"),
    ("tensor.collapse_shape %a [[1, 0]] : !A into tensor<6xf32>", "in order"),
    ("tensor.collapse_shape %a [[0, 1]] : !A into tensor<?xf32>", "product of its group"),
    ("tensor.expand_shape %v [[0, 1]] output_shape [2, 3] : !V into !A", "product of its group"),
    ("tensor.reshape %a(%i) : (!A, !I) -> !B", "shape of rank 1"),
    ("tensor.gather %a[%i] gather_dims([0]) : (!A, !I) -> !B", "one slice for each"),
    ("tensor.scatter %a into %a[%i] scatter_dims([0]) : (!A, !A, !I) -> !A", "unique"),
    (pad("4xf32"), "size 5 on axis 0"),
    (pad("5xf32", arguments="%k: i32"), "block arguments"),
    (pad("5xf32", value="%n : index"), "a value of types"),
    (INSERTION, "directly in scf.forall.in_parallel"),
    (forall(INSERTION), "only into its shared outputs"),
    (forall("arith.constant 0 : i32"), "may hold only"),
    (generic("i, j"), "1 indexing maps for 2 operands"),
    (generic("i", "i"), "operand 0 to have rank 1"),
    (generic("i, j", "j"), "size of 3 on axis 0 of operand 1"),
    (generic("i, j", "i + 1"), "size of 3 on axis 0 of operand 1"),
    (generic("i, j", "i - 1"), "negative subscript"),
    (generic("i, i + j", "i"), "whole subscript"),
    (generic("i, j", "i", arguments="%e: f32"), "block arguments"),
    (generic("i, j", "i", body="linalg.yield"), "operands of types"),
    (generic("i, j", "i", body="linalg.index 2 : index linalg.yield %e : f32"), "one of the 2 loops"),
    (generic("i, j", "i", result=""), "results of types"),
    (generic("i, j", "i").replace("reduction", "window"), "iterator_type"),
    ("linalg.index 0 : index", "directly in linalg.generic or another"),
    ("linalg.copy ins(%a : !A) outs(%m : !M)", "either tensors or memrefs"),
    ("linalg.fill ins(%n : index) outs(%m : !M)", "computes index"),
    ("linalg.fill ins(%m : !M) outs(%m : !M)", "a scalar"),
    ("linalg.add ins(%m : !M) outs(%m : !M)", "expects 3 operands"),
    ("linalg.exp ins(%i : !I) outs(%i : !I) -> !I", "no 'exp' for"),
    ("linalg.matmul ins(%m, %m : !M, !M) outs(%m : !M)", "needs a size of 3"),
    (f"linalg.matmul {maps('n, k', 'm, k', 'm, n', loops='m, n, k')} ins(%m, %m : !M, !M) outs(%m : !M)", "transpose"),
    (f"linalg.contract {maps('i, j', 'i, j', 'i, j')} ins(%m, %m : !M, !M) outs(%m : !M)", "both inputs use"),
    ("linalg.conv_1d_nwc_wcf {strides = dense<1> : tensor<2xi64>} ins(%m, %m : !M, !M) outs(%m : !M)", "strides"),
    ("linalg.transpose ins(%a : !A) outs(%b : !B) permutation = [1, 1]", "a permutation"),
    ("linalg.transpose ins(%a : !A) outs(%a : !A) permutation = [1, 0]", "permuted shape"),
    ("linalg.broadcast ins(%v : !V) outs(%a : !A) dimensions = [0]", "less the dimensions"),
    ("linalg.reduce { arith.addf } ins(%a : !A) outs(%v : !V) dimensions = [2]", "from 0 to 1"),
    ("linalg.map { arith.addf } ins(%a, %b : !A, !B) outs(%a : !A)", "one shape"),
    ("linalg.map { arith.addf } ins(%a : !A) outs(%a : !A)", "expects 2 operands"),
    ("linalg.softmax dimension(2) ins(%m : !M) outs(%m : !M)", "a dimension of its input"),
    (pack("inner_dims_pos = [1] inner_tiles = [2]"), "needs a padding_value"),
    (pack("inner_dims_pos = [1] inner_tiles = [3]"), "last sizes are its tiles"),
    (pack("inner_dims_pos = [2] inner_tiles = [2]"), "distinct axes"),
    (pack("inner_dims_pos = [0] inner_tiles = [2]"), "count the tiles"),
    ("linalg.winograd_input_transform fmr(F_2_3) ins(%a : !A) outs(%a : !A) -> !A", "ranks 4 and 6"),
    ("bufferization.alloc_tensor(%n) copy(%a) : !A", "no sizes"),
    ("bufferization.to_tensor %m : !M to !B", "compatible shapes"),
    ("bufferization.materialize_in_destination %a in %m : (!A, !M) -> ()", "needs writable"),
    ("bufferization.dealloc (%m : !M) if (%p, %p)", "one condition for each"),
]


@pytest.mark.parametrize(("line", "message"), INVALID)
def test_it_is_refused_at_its_line(line, message):
    with pytest.raises(InputError, match=rf"^test\.mlir:3:\d+: error: .*{message}"):
        parse(Source("test.mlir", program(line)))


def test_the_sound_forms_pass():
    for line in (generic("i, j", "i"), pad("5xf32"), forall(INSERTION.replace("%a[", "%o["))):
        assert parse(Source("test.mlir", program(line)))


def test_mlir_refuses_them_too(llvm):
    def is_accepted(line):
        try:
            return bool(llvm.opt(program(line)))
        except AssertionError:
            return False

    assert [line for line, _ in INVALID if is_accepted(line)] == []
