// FLAGS: --rules unroll-fully --force unroll-fully

// CHECK:      func.func @pair(%m: memref<2xi32>, %x: i32) {
// CHECK-NEXT:   affine.store %x, %m[0] : memref<2xi32>
// CHECK-NEXT:   affine.store %x, %m[1] : memref<2xi32>
// CHECK-NEXT:   return
// CHECK-NEXT: }
func.func @pair(%m: memref<2xi32>, %x: i32) {
  affine.for %i = 0 to 2 {
    affine.store %x, %m[%i] : memref<2xi32>
  }
  return
}
