"""A masked, scattered or transferred access may touch any cell of its buffer, whatever its subscripts are."""

import pytest

from support.optimizing import census, checked

M, V, K = "memref<8xi32>", "vector<4xi32>", "vector<4xi1>"
ROWS = "memref<vector<8xi32>>"
WRITES = {
    "maskedstore": f"vector.maskedstore %m[%c0], %k, %v : {M}, {K}, {V}",
    "compressstore": f"vector.compressstore %m[%c0], %k, %v : {M}, {K}, {V}",
    "scatter": f"vector.scatter %m[%c0][%at], %k, %v : {M}, {V}, {K}, {V}",
    "transfer": f"vector.transfer_write %v, %m[%c0] : {V}, {M}",
    "mask": f"vector.mask %k {{ vector.transfer_write %v, %m[%c0] : {V}, {M} }} : {K}",
    "cast": f"""%whole = vector.type_cast %m : {M} to {ROWS}
        %twice = vector.interleave %v, %v : {V} -> vector<8xi32>
        memref.store %twice, %whole[] : {ROWS}""",
}
READS = {
    "maskedload": f"%r = vector.maskedload %m[%c0], %k, %v : {M}, {K}, {V} into {V}",
    "expandload": f"%r = vector.expandload %m[%c0], %k, %v : {M}, {K}, {V} into {V}",
    "gather": f"%r = vector.gather %m[%c0][%at], %k, %v : {M}, {V}, {K}, {V} into {V}",
    "transfer": f"%r = vector.transfer_read %m[%c0], %x : {M}, {V}",
    "mask": f"%r = vector.mask %k {{ vector.transfer_read %m[%c0], %x : {M}, {V} }} : {K} -> {V}",
    "cast": f"""%whole = vector.type_cast %m : {M} to {ROWS}
        %all = memref.load %whole[] : {ROWS}
        %r = vector.shuffle %all, %all [0, 1, 2, 3] : vector<8xi32>, vector<8xi32>""",
}
SET = f"memref.store %x, %m[%c2] : {M}"


def program(body, result, is_local):
    own = f"%m = memref.alloca() : {M}" if is_local else ""
    return f"""func.func @test(%{"unused" if is_local else "m"}: {M}, %x: i32, %y: i32, %v: {V}, %k: {K}) -> {result} {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c2 = arith.constant 2 : index
      %at = arith.constant dense<[3, 2, 1, 0]> : {V}
      {own}
      {body}
      return %r : {result}
    }}"""


either_buffer = pytest.mark.parametrize("is_local", [False, True])


@either_buffer
@pytest.mark.parametrize("name", WRITES)
def test_a_store_is_not_forwarded_past_a_write(name, is_local):
    text = program(f"{SET}\n{WRITES[name]}\n%r = memref.load %m[%c2] : {M}", "i32", is_local)
    assert census(checked(text))["loads"] == 1


@either_buffer
@pytest.mark.parametrize("name", READS)
def test_a_store_that_a_read_may_see_stays(name, is_local):
    assert "store %x," in checked(program(f"{SET}\n{READS[name]}\nmemref.store %y, %m[%c2] : {M}", V, is_local))


@pytest.mark.parametrize("name", READS)
def test_a_read_stays_in_a_loop_that_writes(name):
    loop = f"""%sum = scf.for %i = %c0 to %n step %c1 iter_args(%old = %v) -> {V} {{
        {READS[name].replace("%r ", "%read ")}
        %next = arith.index_cast %i : index to i32
        memref.store %next, %m[%c2] : {M}
        %new = arith.addi %old, %read : {V}
        scf.yield %new : {V}
      }}
      %r = arith.xori %sum, %v : {V}"""
    count = "%c7 = arith.constant 7 : index %z = arith.index_cast %y : i32 to index %n = arith.andi %z, %c7 : index"
    assert "scf.for" in checked(program(f"{count}\n{loop}", V, is_local=False))


def test_a_masked_write_to_another_buffer_is_no_obstacle():
    write = WRITES["maskedstore"].replace("%m[", "%unused[")
    assert census(checked(program(f"{SET}\n{write}\n%r = memref.load %m[%c2] : {M}", "i32", True)))["loads"] == 0


def test_equal_ops_on_vectors_are_one():
    total = f"vector.reduction <add>, %v : {V} into i32"
    text = program(f"%a = {total}\n%b = {total}\n%r = arith.muli %a, %b : i32", "i32", False)
    assert census(checked(text))["vector.reduction"] == 1


def test_a_read_of_a_tensor_stays_under_its_test():
    text = f"""func.func @test(%t: tensor<?xi32>, %x: i32, %v: {V}) -> {V} {{
      %c0 = arith.constant 0 : index
      %c4 = arith.constant 4 : index
      %size = tensor.dim %t, %c0 : tensor<?xi32>
      %fits = arith.cmpi sge, %size, %c4 : index
      %r = scf.if %fits -> {V} {{
        %read = vector.transfer_read %t[%c0], %x {{in_bounds = [true]}} : tensor<?xi32>, {V}
        scf.yield %read : {V}
      }} else {{
        scf.yield %v : {V}
      }}
      return %r : {V}
    }}"""
    result = checked(text)
    assert result.index("scf.if") < result.index("vector.transfer_read")
