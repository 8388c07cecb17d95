// without: no-wrap
func.func @f(%x: i32) -> i32 {
  %low = arith.constant 120 : i8
  %high = arith.constant 127 : i8
  %step = arith.constant 5 : i8
  %r = scf.for %i = %low to %high step %step iter_args(%a = %x) -> i32 : i8 {
    %b = arith.addi %a, %x : i32
    scf.yield %b : i32
  }
  return %r : i32
}

// -----

// without: stride-fits
func.func @f(%low: index) -> index {
  %high = arith.constant 0 : index
  %step = arith.constant 4611686018427387903 : index
  %r = scf.for %i = %low to %high step %step iter_args(%a = %high) -> index {
    scf.yield %high : index
  }
  return %r : index
}
