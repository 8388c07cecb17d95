func.func @test(%start: index) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %r = scf.for %i = %c0 to %c2 step %c1 iter_args(%outer = %start) -> (index) {
    %s = scf.for %j = %c0 to %c2 step %c1 iter_args(%inner = %outer) -> (index) {
      %next = arith.addi %inner, %outer : index
      scf.yield %next : index
    }
    scf.yield %s : index
  }
  return %r : index
}

func.func @main() {
  %a0 = arith.constant 1 : index
  %r = func.call @test(%a0) : (index) -> index
  vector.print %r : index
  return
}
