// FLAGS: --cost speed

// CHECK-LABEL: @unsigned
// CHECK-DAG: arith.shrui
// CHECK-DAG: arith.andi
func.func @unsigned(%x: i32) -> (i32, i32) {
  %c8 = arith.constant 8 : i32
  %q = arith.divui %x, %c8 : i32
  %r = arith.remui %x, %c8 : i32
  return %q, %r : i32, i32
}

// A shift would round a negative number the wrong way.
// CHECK-LABEL: @signed
// CHECK: arith.divsi
func.func @signed(%x: i32) -> i32 {
  %c8 = arith.constant 8 : i32
  %q = arith.divsi %x, %c8 : i32
  return %q : i32
}
