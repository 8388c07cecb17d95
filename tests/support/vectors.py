"""Functions of one index, each of which tries a vector op on values that depend on it."""

import re

TYPES = {
    "V": "vector<4xi32>", "W": "vector<2x4xi32>", "T": "vector<4x2xi32>", "P": "vector<2xi32>", "Q": "vector<2x2xi32>",
    "F": "vector<4xf32>", "G": "vector<2x4xf32>", "H": "vector<2xf32>", "K": "vector<4xi1>", "KW": "vector<2x4xi1>",
    "M": "memref<3x4xi32>", "A": "vector<3x4xi32>", "D": "memref<?x?xi32>", "X": "tensor<?x?xi32>",
}  # fmt: skip

# The floats are such that their sums round differently in each order.
_VALUES = """
%c0 = arith.constant 0 : index
%c1 = arith.constant 1 : index
%c2 = arith.constant 2 : index
%pad = arith.constant -7 : i32
%x = arith.index_cast %n : index to i32
%xs = vector.broadcast %x : i32 to @V
%v0 = arith.constant dense<[1, -2, 30, 400]> : @V
%v = arith.addi %v0, %xs : @V
%u = arith.constant dense<[5, 60, -700, 8]> : @V
%w0 = arith.constant dense<[[11, 12, -13, 14], [21, -22, 23, 24]]> : @W
%w = vector.insert %x, %w0[0, 1] : i32 into @W
%t = arith.constant dense<[[1, 2], [3, -4], [5, 6], [7, 8]]> : @T
%p = arith.constant dense<[100, -3]> : @P
%q = arith.constant dense<[[1000, 2000], [3000, 4000]]> : @Q
%at = arith.constant dense<[2, -1, 0, 1]> : @V
%y = arith.sitofp %x : i32 to f32
%f0 = arith.constant dense<[1.0e8, 0.0, -1.0e8, 0.3]> : @F
%f = vector.insert %y, %f0[1] : f32 into @F
%g = arith.constant dense<[[1.0e8, 3.0, -1.0e8, 0.7], [0.1, 1.0e7, 0.3, -1.0e7]]> : @G
%h = arith.constant dense<[0.1, 5.3]> : @H
%k = vector.create_mask %n : @K
%kw = vector.create_mask %c1, %n : @KW
%bits = arith.constant dense<[1, 2, 3, 1]> : @V
%shared = arith.andi %bits, %xs : @V
%odd = arith.cmpi eq, %shared, %bits : @V
%m = memref.alloca() {alignment = 64} : @M
%d = memref.cast %m : @M to @D
%all = arith.constant dense<[[1, 2, 3, 4], [5, 6, 7, 8], [9, 10, 11, 12]]> : @A
vector.transfer_write %all, %m[%c0, %c0] : @A, @M
"""


def expand(text):
    return re.sub(r"@([A-Z]+)\b", lambda match: TYPES[match[1]], text).replace(";", "\n")


def function(name, body, type_):
    """It returns `%r`, or the buffer's contents if there is none."""
    ending = "" if re.search(r"%r\b", body) else "%r = vector.transfer_read %m[%c0, %c0], %pad : @M, @A"
    return expand(f"func.func @{name}(%n: index) -> {type_} {{{_VALUES}{body}\n{ending}\nreturn %r : {type_}\n}}\n")


def _contract(maps, iterators, rest, kind="add"):
    dims = ", ".join("ijk"[: len(iterators)])
    maps = ", ".join(f"affine_map<({dims}) -> ({each})>" for each in maps.split("|"))
    words = ", ".join('"parallel"' if letter == "p" else '"reduction"' for letter in iterators)
    trait = f"indexing_maps = [{maps}], iterator_types = [{words}], kind = #vector.kind<{kind}>"
    return f"vector.contract {{{trait}}} {rest}"


def _map(results):
    return f"permutation_map = affine_map<(i, j) -> ({results})>"


MATMUL = _contract("i, k | k, j | i, j", "ppr", "%w, %t, %q : @W, @T into @Q")
_SCAN = "vector.scan <{}>, {} {{inclusive = {}, reduction_dim = {}}} : {}"
_ROWS = "memref<2xvector<4xi32>>"
_WHOLE = "memref<vector<2x4xi32>>"
_FLOAT_KINDS = ("add", "mul", "minnumf", "maxnumf", "minimumf", "maximumf")
_INTEGER_KINDS = ("add", "mul", "minsi", "minui", "maxsi", "maxui", "and", "or", "xor")

# By name, the body and the type of its result.
CASES = {
    "broadcast": ("%r = vector.broadcast %v : @V to @W", "@W"),
    "stretch": (
        "%s = vector.shape_cast %v : @V to vector<4x1xi32>; %r = vector.broadcast %s : vector<4x1xi32> to @T",
        "@T",
    ),
    "transpose": (
        "%s = vector.shape_cast %all : @A to vector<2x3x2xi32>;"
        "%r = vector.transpose %s, [1, 2, 0] : vector<2x3x2xi32> to vector<3x2x2xi32>",
        "vector<3x2x2xi32>",
    ),
    "extract_row": ("%r = vector.extract %w[1] : @V from @W", "@V"),
    "extract_any": ("%r = vector.extract %w[1, %n] : i32 from @W", "i32"),
    "insert_row": ("%r = vector.insert %v, %w[1] : @V into @W", "@W"),
    "insert_any": ("%r = vector.insert %pad, %w[1, %n] : i32 into @W", "@W"),
    "no_axes": (
        "%z = vector.broadcast %x : i32 to vector<i32>; %r = vector.extract %z[] : i32 from vector<i32>",
        "i32",
    ),
    "extract_slice": (
        "%r = vector.extract_strided_slice %all {offsets = [1, 2], sizes = [2, 2], strides = [1, 1]} : @A to @Q",
        "@Q",
    ),
    "extract_rows": (
        "%r = vector.extract_strided_slice %all {offsets = [1], sizes = [2], strides = [1]} : @A to @W",
        "@W",
    ),
    "insert_slice": (
        "%r = vector.insert_strided_slice %q, %all {offsets = [1, 1], strides = [1, 1]} : @Q into @A",
        "@A",
    ),
    "insert_short": ("%r = vector.insert_strided_slice %p, %w {offsets = [1, 2], strides = [1]} : @P into @W", "@W"),
    "shuffle": ("%r = vector.shuffle %v, %p [5, 0, 3, 4] : @V, @P", "@V"),
    "shuffle_rows": ("%r = vector.shuffle %w, %all [4, 0] : @W, @A", "@W"),
    "interleave": ("%s = vector.transpose %q, [1, 0] : @Q to @Q; %r = vector.interleave %q, %s : @Q -> @W", "@W"),
    "deinterleave": (
        "%a, %b = vector.deinterleave %w : @W -> @Q; %r = vector.shuffle %a, %b [0, 1, 2, 3] : @Q, @Q",
        "@T",
    ),
    "elements": ("%e:4 = vector.to_elements %v : @V; %r = vector.from_elements %e#3, %e#0, %x, %e#1 : @Q", "@Q"),
    "step": ("%s = vector.step : vector<4xindex>; %r = arith.index_cast %s : vector<4xindex> to @V", "@V"),
    "constant_mask": ("%r = vector.constant_mask [1, 3] : @KW", "@KW"),
    "create_mask": ("%s = arith.subi %n, %c1 : index; %r = vector.create_mask %s, %n : @KW", "@KW"),
    "split_bits": ("%r = vector.bitcast %w : @W to vector<2x8xi16>", "vector<2x8xi16>"),
    "join_bits": ("%r = vector.bitcast %f : @F to vector<2xi64>", "vector<2xi64>"),
    "odd_bits": (
        "%s = arith.trunci %v : @V to vector<4xi6>; %r = vector.bitcast %s : vector<4xi6> to vector<3xi8>",
        "vector<3xi8>",
    ),
    "fma": ("%r = vector.fma %g, %g, %g : @G", "@G"),
    **{f"int_{kind}": (f"%r = vector.reduction <{kind}>, %v : @V into i32", "i32") for kind in _INTEGER_KINDS},
    **{f"float_{kind}": (f"%r = vector.reduction <{kind}>, %f, %y : @F into f32", "f32") for kind in _FLOAT_KINDS},
    **{
        f"masked_{kind}": (
            f"%r = vector.mask %odd {{ vector.reduction <{kind}>, %v : @V into i32 }} : @K -> i32",
            "i32",
        )
        for kind in _INTEGER_KINDS
    },
    "masked_sum": ("%r = vector.mask %odd { vector.reduction <add>, %f, %y : @F into f32 } : @K -> f32", "f32"),
    "row_sums": ("%r = vector.multi_reduction <add>, %g, %h [1] : @G to @H", "@H"),
    "column_sums": ("%r = vector.multi_reduction <add>, %g, %f [0] : @G to @F", "@F"),
    "whole_sum": ("%r = vector.multi_reduction <add>, %g, %y [0, 1] : @G to f32", "f32"),
    "masked_rows": ("%r = vector.mask %kw { vector.multi_reduction <minsi>, %w, %p [1] : @W to @P } : @KW -> @P", "@P"),
    "scan": ("%r, %e = " + _SCAN.format("add", "%w, %p", "true", 1, "@W, @P"), "@W"),
    "scan_before": ("%r, %e = " + _SCAN.format("add", "%g, %h", "false", 1, "@G, @H"), "@G"),
    "scan_end": ("%s, %r = " + _SCAN.format("mul", "%w, %u", "false", 0, "@W, @V"), "@V"),
    "outer": ("%r = vector.outerproduct %p, %v : @P, @V", "@W"),
    "outer_max": ("%r = vector.outerproduct %p, %v, %w {kind = #vector.kind<maxsi>} : @P, @V", "@W"),
    "outer_fused": ("%r = vector.outerproduct %h, %f, %g : @H, @F", "@G"),
    "axpy": ("%r = vector.outerproduct %v, %x, %u : @V, i32", "@V"),
    "masked_outer": ("%r = vector.mask %kw { vector.outerproduct %p, %v, %w : @P, @V } : @KW -> @W", "@W"),
    "matmul": (f"%r = {MATMUL}", "@Q"),
    "matvec": ("%r = " + _contract("j, i | j | i", "pr", "%t, %v, %p : @T, @V into @P"), "@P"),
    "dot": ("%r = " + _contract("i | i | ", "r", "%u, %v, %x : @V, @V into i32"), "i32"),
    "least_product": ("%r = " + _contract("i, k | k, j | i, j", "ppr", "%w, %t, %q : @W, @T into @Q", "minui"), "@Q"),
    "masked_dot": (
        "%r = vector.mask %odd {" + _contract("i | i | ", "r", "%u, %v, %x : @V, @V into i32") + "} : @K -> i32",
        "i32",
    ),
    "masked_matmul": (
        "%s = vector.create_mask %c2, %c1, %n : vector<2x2x4xi1>;"
        f"%r = vector.mask %s {{ {MATMUL} }} : vector<2x2x4xi1> -> @Q",
        "@Q",
    ),
    "empty_mask": ("%r = vector.mask %odd, %u { vector.yield %v : @V } : @K -> @V", "@V"),
    "maskedload": ("%r = vector.maskedload %m[%c2, %c1], %k, %u : @M, @K, @V into @V", "@V"),
    "maskedstore": ("vector.maskedstore %m[%c1, %c0], %odd, %v : @M, @K, @V", "@A"),
    "expandload": ("%r = vector.expandload %m[%c1, %c0], %odd, %u : @M, @K, @V into @V", "@V"),
    "compressstore": ("vector.compressstore %m[%c1, %c0], %odd, %v : @M, @K, @V", "@A"),
    "gather": ("%r = vector.gather %m[%c1, %n][%at], %odd, %u : @M, @V, @K, @V into @V", "@V"),
    "masked_gather": (
        "%zero = arith.constant dense<0> : @V; %on = vector.constant_mask [4] : @K;"
        "%r = vector.mask %k { vector.gather %m[%c1, %c1][%at], %on, %zero : @M, @V, @K, @V into @V } : @K -> @V",
        "@V",
    ),
    "scatter": ("vector.scatter %m[%c1, %c1][%at], %odd, %v : @M, @V, @K, @V", "@A"),
    "read_past_the_end": ("%r = vector.transfer_read %d[%n, %n], %pad : @D, @W", "@W"),
    "read_column": (f"%r = vector.transfer_read %d[%c1, %n], %pad {{{_map('i')}}} : @D, @V", "@V"),
    "read_turned": (f"%r = vector.transfer_read %d[%c1, %c1], %pad, %kw {{{_map('j, i')}}} : @D, @T", "@T"),
    "read_repeated": (f"%r = vector.transfer_read %d[%c1, %c1], %pad, %odd {{{_map('j, 0')}}} : @D, @T", "@T"),
    "read_cell": (
        "%z = vector.transfer_read %m[%c1, %n], %pad : @M, vector<i32>; %r = vector.broadcast %z : vector<i32> to @P",
        "@P",
    ),
    "read_promised": (
        "%r = vector.mask %k { vector.transfer_read %d[%c2, %c1], %pad {in_bounds = [true]} : @D, @V } : @K -> @V",
        "@V",
    ),
    "write_past_the_end": ("vector.transfer_write %w, %d[%n, %n] : @W, @D", "@A"),
    "write_turned": (f"vector.transfer_write %t, %d[%c1, %c0], %kw {{{_map('j, i')}}} : @T, @D", "@A"),
    "write_masked": ("vector.mask %odd { vector.transfer_write %v, %d[%c0, %c1] : @V, @D } : @K", "@A"),
    "rows_of_a_cell": (
        f"%a = memref.alloca() : {_WHOLE}; %b = vector.type_cast %a : {_WHOLE} to {_ROWS};"
        f"memref.store %w, %a[] : {_WHOLE}; %s = memref.load %b[%c0] : {_ROWS}; memref.store %s, %b[%c1] : {_ROWS};"
        f"%r = memref.load %a[] : {_WHOLE}",
        "@W",
    ),
    "cells_of_a_row": (
        "%b = vector.type_cast %m : @M to memref<3x@V>; %s = memref.load %b[%c2] : memref<3x@V>;"
        "%sum = arith.addi %s, %v : @V; memref.store %sum, %b[%c0] : memref<3x@V>",
        "@A",
    ),
}

_TABLE = (
    "%table = arith.constant dense<[[1, 2, 3, 4], [5, 6, 7, 8], [9, 10, 11, 12]]> : tensor<3x4xi32>;"
    "%tensor = tensor.cast %table : tensor<3x4xi32> to @X;"
)


def _on_a_tensor(body, type_):
    body = re.sub(r"@[DM]\b", "@X", re.sub(r"%[dm]\[", "%tensor[", body))
    if type_ == "@A":  # it writes, and so gives a new tensor
        arrow = "" if body.startswith("vector.transfer_write") else "-> @X"
        body = f"%new = {body} {arrow}; %r = vector.transfer_read %new[%c0, %c0], %pad : @X, @A"
    return _TABLE + body, type_


CASES |= {
    f"{name}_on_a_tensor": _on_a_tensor(*case)
    for name, case in CASES.items()
    if re.search("transfer|gather|scatter", case[0])
}
