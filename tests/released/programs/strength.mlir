// FIRES: my-unsigned-divide-to-shift
func.func @unsigned(%x: i32) -> (i32, i32) {
  %c8 = arith.constant 8 : i32
  %q = arith.divui %x, %c8 : i32
  %r = arith.remui %x, %c8 : i32
  return %q, %r : i32, i32
}
