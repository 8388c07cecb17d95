func.func @test(%start: i32) -> i32 {
  %last = affine.for %i = 0 to 4 iter_args(%old = %start) -> (i32) {
    %new = arith.index_cast %i : index to i32
    affine.yield %new : i32
  }
  return %last : i32
}

func.func @main() {
  %a0 = arith.constant 9 : i32
  %r = func.call @test(%a0) : (i32) -> i32
  vector.print %r : i32
  return
}
