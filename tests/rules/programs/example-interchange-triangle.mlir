// FLAGS: --rules interchange,min-max

// CHECK:      func.func @lower(%m: memref<512x512xi32>, %x: i32) {
// CHECK-NEXT:   affine.for %i = 0 to 512 {
// CHECK-NEXT:     affine.for %j = 0 to affine_map<(d0) -> (d0 + 1)>(%i) {
// CHECK-NEXT:       affine.store %x, %m[%i, %j] : memref<512x512xi32>
// CHECK-NEXT:     }
// CHECK-NEXT:   }
// CHECK-NEXT:   return
// CHECK-NEXT: }
func.func @lower(%m: memref<512x512xi32>, %x: i32) {
  affine.for %j = 0 to 512 {
    affine.for %i = affine_map<(d0) -> (d0)>(%j) to 512 {
      affine.store %x, %m[%i, %j] : memref<512x512xi32>
    }
  }
  return
}
