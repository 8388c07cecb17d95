// FLAGS: --rules unroll-partly --force unroll-partly=2

// CHECK:      func.func @fill(%m: memref<?xi32>, %n: index, %x: i32) {
// CHECK-NEXT:   affine.for %i = 0 to affine_map<()[s0] -> ((s0 floordiv 2) * 2)>()[%n] step 2 {
// CHECK-NEXT:     affine.store %x, %m[%i] : memref<?xi32>
// CHECK-NEXT:     affine.store %x, %m[%i + 1] : memref<?xi32>
// CHECK-NEXT:   }
// CHECK-NEXT:   affine.for %i = max affine_map<()[s0] -> ((s0 floordiv 2) * 2, 0)>()[%n] to %n {
// CHECK-NEXT:     affine.store %x, %m[%i] : memref<?xi32>
// CHECK-NEXT:   }
// CHECK-NEXT:   return
// CHECK-NEXT: }
func.func @fill(%m: memref<?xi32>, %n: index, %x: i32) {
  affine.for %i = 0 to %n {
    affine.store %x, %m[%i] : memref<?xi32>
  }
  return
}
