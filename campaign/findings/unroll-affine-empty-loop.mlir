func.func @test(%n: index) -> i32 {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %count = affine.for %i = 0 to %n iter_args(%sum = %zero) -> (i32) {
    %next = arith.addi %sum, %one : i32
    affine.yield %next : i32
  }
  return %count : i32
}

func.func @main() {
  %a0 = arith.constant -1 : index
  %r = func.call @test(%a0) : (index) -> i32
  vector.print %r : i32
  return
}
