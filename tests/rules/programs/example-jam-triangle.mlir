// FLAGS: --rules jam-triangle,min-max --force jam-triangle=2

// CHECK:      func.func @lower(%m: memref<8x8xi32>, %x: i32) {
// CHECK-NEXT:   affine.for %i = 0 to 8 step 2 {
// CHECK-NEXT:     affine.for %k = 0 to affine_map<(d0) -> (d0)>(%i) {
// CHECK-NEXT:       affine.store %x, %m[%i, %k] : memref<8x8xi32>
// CHECK-NEXT:       affine.store %x, %m[%i + 1, %k] : memref<8x8xi32>
// CHECK-NEXT:     }
// CHECK-NEXT:     affine.for %k = affine_map<(d0) -> (d0)>(%i) to affine_map<(d0) -> (d0)>(%i) {
// CHECK-NEXT:       affine.store %x, %m[%i, %k] : memref<8x8xi32>
// CHECK-NEXT:     }
// CHECK-NEXT:     affine.for %k = affine_map<(d0) -> (d0)>(%i) to affine_map<(d0) -> (d0 + 1)>(%i) {
// CHECK-NEXT:       affine.store %x, %m[%i + 1, %k] : memref<8x8xi32>
// CHECK-NEXT:     }
// CHECK-NEXT:   }
// CHECK-NEXT:   return
// CHECK-NEXT: }
func.func @lower(%m: memref<8x8xi32>, %x: i32) {
  affine.for %i = 0 to 8 {
    affine.for %k = 0 to affine_map<(d0) -> (d0)>(%i) {
      affine.store %x, %m[%i, %k] : memref<8x8xi32>
    }
  }
  return
}
