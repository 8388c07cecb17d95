// FLAGS: --rules split-at-store --force split-at-store

// CHECK:      func.func @pivot(%m: memref<8xi32>) {
// CHECK-NEXT:   affine.for %i = 0 to 3 {
// CHECK-NEXT:     %v = affine.load %m[3] : memref<8xi32>
// CHECK-NEXT:     %twice = arith.addi %v, %v : i32
// CHECK-NEXT:     affine.store %twice, %m[%i] : memref<8xi32>
// CHECK-NEXT:   }
// CHECK-NEXT:   affine.for %i = 3 to 4 {
// CHECK-NEXT:     %v = affine.load %m[3] : memref<8xi32>
// CHECK-NEXT:     %twice = arith.addi %v, %v : i32
// CHECK-NEXT:     affine.store %twice, %m[%i] : memref<8xi32>
// CHECK-NEXT:   }
// CHECK-NEXT:   affine.for %i = 4 to 8 {
// CHECK-NEXT:     %v = affine.load %m[3] : memref<8xi32>
// CHECK-NEXT:     %twice = arith.addi %v, %v : i32
// CHECK-NEXT:     affine.store %twice, %m[%i] : memref<8xi32>
// CHECK-NEXT:   }
// CHECK-NEXT:   return
// CHECK-NEXT: }
func.func @pivot(%m: memref<8xi32>) {
  affine.for %i = 0 to 8 {
    %v = affine.load %m[3] : memref<8xi32>
    %twice = arith.addi %v, %v : i32
    affine.store %twice, %m[%i] : memref<8xi32>
  }
  return
}
