// FLAGS: --rules min-max --force peel-last

// CHECK:      func.func @tiles() {
// CHECK-NEXT:   %0 = arith.constant 4 : index
// CHECK-NEXT:   affine.for %i = 0 to 8 step 4 {
// CHECK-NEXT:     vector.print %0 : index
// CHECK-NEXT:   }
// CHECK-NEXT:   affine.for %i = 8 to 10 step 4 {
// CHECK-NEXT:     %size = affine.apply affine_map<(d0) -> (-d0 + 10)>(%i)
// CHECK-NEXT:     vector.print %size : index
// CHECK-NEXT:   }
// CHECK-NEXT:   return
// CHECK-NEXT: }
func.func @tiles() {
  affine.for %i = 0 to 10 step 4 {
    %size = affine.min affine_map<(d0) -> (4, 10 - d0)>(%i)
    vector.print %size : index
  }
  return
}
