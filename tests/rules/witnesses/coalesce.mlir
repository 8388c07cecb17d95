// FLAGS: --rules coalesce --force coalesce
// GUARD: coalesce.inner-continues-outer
func.func @restart(%x: i32) -> i32 {
  %outer = affine.for %i = 0 to 2 iter_args(%a = %x) -> (i32) {
    %inner = affine.for %j = 0 to 2 iter_args(%b = %x) -> (i32) {
      %next = arith.addi %b, %x : i32
      affine.yield %next : i32
    }
    affine.yield %inner : i32
  }
  return %outer : i32
}

// -----

// FLAGS: --rules coalesce --force coalesce
// GUARD: coalesce.outer-yields-inner
func.func @drop(%x: i32) -> i32 {
  %outer = affine.for %i = 0 to 2 iter_args(%a = %x) -> (i32) {
    %inner = affine.for %j = 0 to 2 iter_args(%b = %a) -> (i32) {
      %next = arith.addi %b, %x : i32
      affine.yield %next : i32
    }
    %twice = arith.addi %inner, %inner : i32
    affine.yield %twice : i32
  }
  return %outer : i32
}

// -----

// FLAGS: --rules coalesce --force coalesce
// GUARD: coalesce.outer-args-unread
func.func @row_start(%x: i32) -> i32 {
  %outer = affine.for %i = 0 to 2 iter_args(%a = %x) -> (i32) {
    %inner = affine.for %j = 0 to 2 iter_args(%b = %a) -> (i32) {
      %next = arith.addi %b, %a : i32
      affine.yield %next : i32
    }
    affine.yield %inner : i32
  }
  return %outer : i32
}

// -----

// FLAGS: --rules coalesce --force coalesce
// GUARD: coalesce.inner-bounds-invariant
func.func @triangle() {
  affine.for %i = 0 to 3 {
    affine.for %j = 0 to affine_map<(d0) -> (d0)>(%i) {
      vector.print %j : index
    }
  }
  return
}

// -----

// FLAGS: --rules coalesce --force coalesce
// GUARD: coalesce.count-fits
func.func @narrow() {
  %c0 = arith.constant 0 : i8
  %c1 = arith.constant 1 : i8
  %c16 = arith.constant 16 : i8
  scf.for %i = %c0 to %c16 step %c1 : i8 {
    scf.for %j = %c0 to %c16 step %c1 : i8 {
      vector.print %j : i8
    }
  }
  return
}
