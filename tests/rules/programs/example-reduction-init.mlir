// FLAGS: --rules reduction-init --force reduction-init

// CHECK:      func.func @sum(%m: memref<8xi32>, %init: i32) -> i32 {
// CHECK-NEXT:   %0 = arith.constant 0 : i32
// CHECK-NEXT:   %2 = affine.for %i = 0 to 8 iter_args(%a = %0) -> (i32) {
// CHECK-NEXT:     %v = affine.load %m[%i] : memref<8xi32>
// CHECK-NEXT:     %1 = arith.addi %a, %v : i32
// CHECK-NEXT:     affine.yield %1 : i32
// CHECK-NEXT:   }
// CHECK-NEXT:   %3 = arith.addi %init, %2 : i32
// CHECK-NEXT:   return %3 : i32
// CHECK-NEXT: }
func.func @sum(%m: memref<8xi32>, %init: i32) -> i32 {
  %sum = affine.for %i = 0 to 8 iter_args(%a = %init) -> (i32) {
    %v = affine.load %m[%i] : memref<8xi32>
    %next = arith.addi %a, %v overflow<nsw> : i32
    affine.yield %next : i32
  }
  return %sum : i32
}
