// FLAGS: --rules fuse-loops --force fuse-loops --assume-noalias

// CHECK:      func.func @both(%a: memref<8xi32>, %b: memref<8xi32>, %x: i32) {
// CHECK-NEXT:   affine.for %i = 0 to 8 {
// CHECK-NEXT:     affine.store %x, %a[%i] : memref<8xi32>
// CHECK-NEXT:     %v = affine.load %a[%i] : memref<8xi32>
// CHECK-NEXT:     affine.store %v, %b[%i] : memref<8xi32>
// CHECK-NEXT:   }
// CHECK-NEXT:   return
// CHECK-NEXT: }
func.func @both(%a: memref<8xi32>, %b: memref<8xi32>, %x: i32) {
  affine.for %i = 0 to 8 {
    affine.store %x, %a[%i] : memref<8xi32>
  }
  affine.for %j = 0 to 8 {
    %v = affine.load %a[%j] : memref<8xi32>
    affine.store %v, %b[%j] : memref<8xi32>
  }
  return
}
