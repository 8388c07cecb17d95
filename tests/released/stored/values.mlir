func.func @f(%x: i32, %y: i32) -> i32 {
  %c8 = arith.constant 8 : i32
  %sum = arith.addi %x, %y : i32
  %back = arith.subi %sum, %y : i32
  %eighth = arith.divui %back, %c8 : i32
  return %eighth : i32
}
