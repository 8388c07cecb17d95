func.func @test(%word: i16, %n: i64) -> i64 {
  %mask = arith.constant 63 : i64
  %wide = arith.extui %word : i16 to i64
  %amount = arith.andi %n, %mask : i64
  %shifted = arith.shrui %wide, %amount : i64
  return %shifted : i64
}

func.func @main() {
  %word = arith.constant 200 : i16
  %n = arith.constant 33 : i64
  %r = func.call @test(%word, %n) : (i16, i64) -> i64
  vector.print %r : i64
  return
}
