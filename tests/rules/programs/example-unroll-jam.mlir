// FLAGS: --rules unroll-jam --force unroll-jam=2

// CHECK:      func.func @sum(%m: memref<8xi32>) -> i32 {
// CHECK-NEXT:   %zero = arith.constant 0 : i32
// CHECK-NEXT:   %2:2 = affine.for %i = 0 to 8 step 2 iter_args(%0 = %zero, %1 = %zero) -> (i32, i32) {
// CHECK-NEXT:     %v = affine.load %m[%i] : memref<8xi32>
// CHECK-NEXT:     %v_1 = affine.load %m[%i + 1] : memref<8xi32>
// CHECK-NEXT:     %next = arith.addi %0, %v : i32
// CHECK-NEXT:     %next_1 = arith.addi %1, %v_1 : i32
// CHECK-NEXT:     affine.yield %next, %next_1 : i32, i32
// CHECK-NEXT:   }
// CHECK-NEXT:   %3 = arith.addi %2#0, %2#1 : i32
// CHECK-NEXT:   return %3 : i32
// CHECK-NEXT: }
func.func @sum(%m: memref<8xi32>) -> i32 {
  %zero = arith.constant 0 : i32
  %sum = affine.for %i = 0 to 8 iter_args(%a = %zero) -> (i32) {
    %v = affine.load %m[%i] : memref<8xi32>
    %next = arith.addi %a, %v : i32
    affine.yield %next : i32
  }
  return %sum : i32
}
