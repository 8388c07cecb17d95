// FIRES: my-merge-blocks
func.func @diamond(%c: i1, %x: i32, %y: i32) -> i32 {
  cf.cond_br %c, ^left, ^right(%y : i32)
^left:
  cf.br ^end(%x : i32)
^right(%p: i32):
  cf.br ^end(%p : i32)
^end(%r: i32):
  return %r : i32
}

// -----

// FIRES: my-single-source-parameter
func.func @diamond(%c: i1, %x: i32, %y: i32) -> i32 {
  cf.cond_br %c, ^left, ^right(%y : i32)
^left:
  cf.br ^end(%x : i32)
^right(%p: i32):
  cf.br ^end(%p : i32)
^end(%r: i32):
  return %r : i32
}

// -----

// FIRES: my-pass-through-block
func.func @test(%c: i1, %x: i8, %y: i8) -> i8 {
  cf.cond_br %c, ^on(%x : i8), ^end(%y : i8)
^on(%p: i8):
  cf.br ^end(%p : i8)
^end(%r: i8):
  return %r : i8
}

// -----

// FIRES: my-branch-to-one-block
func.func @test(%c: i1, %x: i8, %y: i8) -> i8 {
  cf.cond_br %c, ^end(%x : i8), ^end(%y : i8)
^end(%r: i8):
  return %r : i8
}

// -----

// FIRES: my-switch-on-constant
func.func @test(%x: i8, %y: i8) -> i8 {
  %c = arith.constant -2 : i8
  cf.switch %c : i8, [
    default: ^end(%x : i8),
    1: ^end(%x : i8),
    -2: ^end(%y : i8)
  ]
^end(%r: i8):
  return %r : i8
}

// -----

// FIRES: my-merge-blocks
func.func @other_operands(%c: i1, %x: i32, %y: i32, %m: memref<i32>) -> i32 {
  cf.cond_br %c, ^left, ^right
^left:
  memref.store %x, %m[] : memref<i32>
  %p = arith.subi %x, %y : i32
  return %p : i32
^right:
  memref.store %y, %m[] : memref<i32>
  %q = arith.subi %y, %x : i32
  return %q : i32
}
