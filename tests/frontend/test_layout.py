import pytest

from eqopt.frontend.errors import InputError, Source
from eqopt.frontend.ir.linkage import may_be_replaced
from eqopt.frontend.semantics.layout import index_width, modules
from eqopt.frontend.text.parser import parse


def read(text):
    return parse(Source("input.mlir", text))


@pytest.mark.parametrize(
    ("attributes", "width"),
    [
        ("", 64),
        ("dlti.dl_spec = #dlti.dl_spec<index = 32 : i64>", 32),
        ("dlti.dl_spec = #dlti.dl_spec<#dlti.dl_entry<index, 16 : i32>>", 16),
        ("any.name = #dlti<dl_spec<index=0x80>>", 128),
        ('dlti.dl_spec = #dlti.dl_spec<i64 = dense<[32, 64]> : vector<2xi64>, "a.b" = "<", index = 24>', 24),
        ('dlti.dl_spec = #dlti.dl_spec<"a.b" = ", index = 8", "a.c" = #dlti.map<i8 = 1, index = 8>>', 64),
        ("dlti.map = #dlti.map<index = 32>", 64),
    ],
)
def test_index_width(attributes, width):
    assert index_width(read(f"module attributes {{{attributes}}} {{}}")) == width


def test_a_nested_module_inherits_the_width_unless_it_sets_one():
    module = read("""#narrow = #dlti.dl_spec<index = 32>
      module attributes {dlti.dl_spec = #narrow} {
        module attributes {dlti.dl_spec = #dlti.dl_spec<index = 16>} { module {} }
        module attributes {dlti.dl_spec = #dlti.dl_spec<"dlti.endianness" = "big">} {}
      }""")
    assert [width for _, width in modules(module)] == [32, 16, 16, 32]


@pytest.mark.parametrize(
    ("attributes", "replaced"),
    [
        ("", False),
        ("llvm.linkage = #llvm.linkage<internal>", False),
        ('llvm.linkage = #llvm.linkage<"external">', False),
        ("llvm.linkage = #llvm.linkage<weak>", True),
        ("llvm.linkage = #llvm<linkage<linkonce_odr>>", True),
        ("llvm.linkage = #llvm.linkage<available_externally>", True),
        ("linkage = #llvm.linkage<linkonce>", True),
    ],
)
def test_linkage(attributes, replaced):
    module = read(f"func.func @f() attributes {{{attributes}}} {{ return }}")
    assert may_be_replaced(module.regions[0].blocks[0].ops[0]) == replaced


def test_an_identity_map_takes_no_symbols():
    type_ = "memref<4xf32, affine_map<(d0)[s0] -> (d0)>>"
    read(f"%m = memref.alloc() : {type_}")
    with pytest.raises(InputError, match="one operand for each symbol"):
        read(f"%n = index.constant 1  %m = memref.alloca()[%n] : {type_}")
