// FLAGS: --rules jam-skewed --force jam-skewed=2

// CHECK:      func.func @sweep(%m: memref<9x9xi32>) {
// CHECK-NEXT:   affine.for %i = 0 to 8 step 2 {
// CHECK-NEXT:     affine.for %i_1 = 0 to 2 {
// CHECK-NEXT:       %v = affine.load %m[%i, %i_1 + 1] : memref<9x9xi32>
// CHECK-NEXT:       affine.store %v, %m[%i + 1, %i_1] : memref<9x9xi32>
// CHECK-NEXT:     }
// CHECK-NEXT:     affine.for %i_2 = 2 to 8 {
// CHECK-NEXT:       %v = affine.load %m[%i, %i_2 + 1] : memref<9x9xi32>
// CHECK-NEXT:       affine.store %v, %m[%i + 1, %i_2] : memref<9x9xi32>
// CHECK-NEXT:       %v_1 = affine.load %m[%i + 1, %i_2 - 1] : memref<9x9xi32>
// CHECK-NEXT:       affine.store %v_1, %m[%i + 2, %i_2 - 2] : memref<9x9xi32>
// CHECK-NEXT:     }
// CHECK-NEXT:     affine.for %i_3 = 6 to 8 {
// CHECK-NEXT:       %v = affine.load %m[%i + 1, %i_3 + 1] : memref<9x9xi32>
// CHECK-NEXT:       affine.store %v, %m[%i + 2, %i_3] : memref<9x9xi32>
// CHECK-NEXT:     }
// CHECK-NEXT:   }
// CHECK-NEXT:   return
// CHECK-NEXT: }
func.func @sweep(%m: memref<9x9xi32>) {
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to 8 {
      %v = affine.load %m[%i, %j + 1] : memref<9x9xi32>
      affine.store %v, %m[%i + 1, %j] : memref<9x9xi32>
    }
  }
  return
}
