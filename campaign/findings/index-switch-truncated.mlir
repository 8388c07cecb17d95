func.func @test(%n: index) -> i32 {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %is_zero = scf.index_switch %n -> i32
  case 0 {
    scf.yield %one : i32
  }
  default {
    scf.yield %zero : i32
  }
  return %is_zero : i32
}

func.func @main() {
  %a0 = arith.constant 4294967296 : index
  %r = func.call @test(%a0) : (index) -> i32
  vector.print %r : i32
  return
}
