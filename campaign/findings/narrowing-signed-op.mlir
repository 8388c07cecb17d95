func.func @test(%byte: i8) -> i32 {
  %two = arith.constant 2 : i32
  %wide = arith.extui %byte : i8 to i32
  %half = arith.divsi %wide, %two : i32
  return %half : i32
}

func.func @main() {
  %a0 = arith.constant 200 : i8
  %r = func.call @test(%a0) : (i8) -> i32
  vector.print %r : i32
  return
}
