// FLAGS: --rules guard-loop,hoist-load --force hoist-load

// CHECK:      func.func @spread(%m: memref<?xi32>, %n: index) {
// CHECK-NEXT:   %0 = arith.constant 1 : index
// CHECK-NEXT:   %1 = arith.cmpi slt, %0, %n : index
// CHECK-NEXT:   scf.if %1 {
// CHECK-NEXT:     %v = affine.load %m[0] : memref<?xi32>
// CHECK-NEXT:     affine.for %i = 1 to %n {
// CHECK-NEXT:       affine.store %v, %m[%i] : memref<?xi32>
// CHECK-NEXT:     }
// CHECK-NEXT:   }
// CHECK-NEXT:   return
// CHECK-NEXT: }
func.func @spread(%m: memref<?xi32>, %n: index) {
  affine.for %i = 1 to %n {
    %v = affine.load %m[0] : memref<?xi32>
    affine.store %v, %m[%i] : memref<?xi32>
  }
  return
}
