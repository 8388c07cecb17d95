// FIRES: make-average
func.func @average(%a: i8, %b: i8) -> i8 {
  %one = arith.constant 1 : i8
  %both = arith.andi %a, %b : i8
  %either = arith.xori %a, %b : i8
  %half = arith.shrui %either, %one : i8
  %sum = arith.addi %both, %half : i8
  return %sum : i8
}

// -----

// FIRES: never-zero
func.func @widened_and_raised(%x: i4) -> i1 {
  %zero = arith.constant 0 : i8
  %one = arith.constant 1 : i8
  %wide = arith.extui %x : i4 to i8
  %raised = arith.ori %wide, %one : i8
  %test = arith.cmpi ne, %raised, %zero : i8
  return %test : i1
}

// -----

// FIRES: mask-to-cast
func.func @low_byte(%x: i32) -> i32 {
  %mask = arith.constant 255 : i32
  %low = arith.andi %x, %mask : i32
  return %low : i32
}
