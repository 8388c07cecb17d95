// FLAGS: --rules values --cost size

// CHECK-LABEL: @byte
// CHECK-NEXT: arith.constant true
// CHECK-NEXT: arith.extui
// CHECK-NEXT: return
func.func @byte(%x: i8) -> (i32, i1) {
  %c255 = arith.constant 255 : i32
  %c256 = arith.constant 256 : i32
  %wide = arith.extui %x : i8 to i32
  %masked = arith.andi %wide, %c255 : i32
  %fits = arith.cmpi sgt, %c256, %masked : i32
  return %masked, %fits : i32, i1
}

// The counter stays below 8, but not below 7.
// CHECK-LABEL: @counter
// CHECK: arith.remui %i, %c7
// CHECK-NOT: arith.remui
func.func @counter(%m: memref<8xindex>) {
  %c7 = arith.constant 7 : index
  %c8 = arith.constant 8 : index
  affine.for %i = 0 to 8 {
    %same = arith.remui %i, %c8 : index
    %wrapped = arith.remui %same, %c7 : index
    affine.store %wrapped, %m[%i] : memref<8xindex>
  }
  return
}

// A sum that may wrap has no range, whatever its flags promise.
// CHECK-LABEL: @may_wrap
// CHECK: arith.cmpi
func.func @may_wrap(%x: i8) -> i1 {
  %c0 = arith.constant 0 : i8
  %c1 = arith.constant 1 : i8
  %half = arith.shrui %x, %c1 : i8
  %next = arith.addi %half, %c1 overflow<nsw> : i8
  %r = arith.cmpi sgt, %next, %c0 : i8
  return %r : i1
}
