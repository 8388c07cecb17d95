// without: no-other-use
func.func @test(%0: i32) -> i32 {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 5 : index
  %c3 = arith.constant 2 : index
  %r0 = scf.for %i0 = %c1 to %c2 step %c1 iter_args(%a0 = %c0) -> (i32) {
    %r1 = scf.for %i1 = %c1 to %c3 step %c1 iter_args(%a1 = %a0) -> (i32) {
      %v2 = arith.xori %0, %a1 : i32
      %v3 = arith.xori %v2, %a1 : i32
      scf.yield %v3 : i32
    }
    scf.yield %r1 : i32
  }
  return %r0 : i32
}

// -----

// without: may-regroup
func.func @test(%x0: f32, %0: f32) -> f32 {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 3 : index
  %r2 = scf.for %i0 = %c1 to %c2 step %c1 iter_args(%a2 = %x0) -> (f32) {
    %v5 = arith.addf %0, %a2 : f32
    scf.yield %v5 : f32
  }
  return %r2 : f32
}
