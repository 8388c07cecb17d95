// FLAGS: --rules coalesce --force coalesce

// CHECK:      func.func @fill(%m: memref<3x5xi32>, %x: i32) {
// CHECK-NEXT:   affine.for %i = 0 to 15 {
// CHECK-NEXT:     affine.store %x, %m[%i floordiv 5, %i mod 5] : memref<3x5xi32>
// CHECK-NEXT:   }
// CHECK-NEXT:   return
// CHECK-NEXT: }
func.func @fill(%m: memref<3x5xi32>, %x: i32) {
  affine.for %i = 0 to 3 {
    affine.for %j = 0 to 5 {
      affine.store %x, %m[%i, %j] : memref<3x5xi32>
    }
  }
  return
}
