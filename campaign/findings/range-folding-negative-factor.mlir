func.func @test(%factor: index) -> i32 {
  %zero = arith.constant 0 : i32
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %total = scf.for %i = %c0 to %c3 step %c1 iter_args(%sum = %zero) -> (i32) {
    %scaled = arith.muli %i, %factor : index
    %term = arith.index_cast %scaled : index to i32
    %next = arith.addi %sum, %term : i32
    scf.yield %next : i32
  }
  return %total : i32
}

func.func @main() {
  %a0 = arith.constant -1 : index
  %r = func.call @test(%a0) : (index) -> i32
  vector.print %r : i32
  return
}
