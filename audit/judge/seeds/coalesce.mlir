// without: inner-bounds-invariant
func.func @test() -> index {
  %c0 = arith.constant 2 : index
  %c1 = arith.constant 1 : index
  %r0 = scf.for %i0 = %c1 to %c0 step %c1 iter_args(%a0 = %c1) -> (index) {
    %r1 = scf.for %i1 = %i0 to %c1 step %c1 iter_args(%a1 = %a0) -> (index) {
      scf.yield %a1 : index
    }
    scf.yield %r1 : index
  }
  return %r0 : index
}

// -----

// without: count-fits
func.func @test(%x: i32, %y: i32) -> i32 {
  %c0 = arith.constant 0 : i8
  %c1 = arith.constant 1 : i8
  %c17 = arith.constant 17 : i8
  %outer = scf.for %i = %c0 to %c17 step %c1 iter_args(%a = %x) -> (i32) : i8 {
    %inner = scf.for %j = %c0 to %c17 step %c1 iter_args(%b = %a) -> (i32) : i8 {
      %next = arith.addi %b, %y : i32
      scf.yield %next : i32
    }
    scf.yield %inner : i32
  }
  return %outer : i32
}
