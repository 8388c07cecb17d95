// FLAGS: --rules distribute --force distribute --assume-noalias

// CHECK:      func.func @both(%a: memref<8xi32>, %b: memref<8xi32>, %x: i32) {
// CHECK-NEXT:   affine.for %i = 0 to 8 {
// CHECK-NEXT:     affine.store %x, %a[%i] : memref<8xi32>
// CHECK-NEXT:   }
// CHECK-NEXT:   affine.for %i = 0 to 8 {
// CHECK-NEXT:     affine.store %x, %b[%i] : memref<8xi32>
// CHECK-NEXT:   }
// CHECK-NEXT:   return
// CHECK-NEXT: }
func.func @both(%a: memref<8xi32>, %b: memref<8xi32>, %x: i32) {
  affine.for %i = 0 to 8 {
    affine.store %x, %a[%i] : memref<8xi32>
    affine.store %x, %b[%i] : memref<8xi32>
  }
  return
}
