func.func @test(%n: index) -> i32 {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %count = scf.for %i = %c0 to %n step %c2 iter_args(%sum = %zero) -> (i32) {
    %next = arith.addi %sum, %one : i32
    scf.yield %next : i32
  }
  return %count : i32
}

func.func @main() {
  %a0 = arith.constant -1 : index
  %r = func.call @test(%a0) : (index) -> i32
  vector.print %r : i32
  return
}
