// FLAGS: --rules carry-in-cell --force carry-in-cell

// CHECK:      func.func @total(%out: memref<4xindex>, %init: index) {
// CHECK-NEXT:   affine.store %init, %out[0] : memref<4xindex>
// CHECK-NEXT:   affine.for %k = 0 to 8 {
// CHECK-NEXT:     %a = affine.load %out[0] : memref<4xindex>
// CHECK-NEXT:     %next = arith.addi %a, %k : index
// CHECK-NEXT:     affine.store %next, %out[0] : memref<4xindex>
// CHECK-NEXT:   }
// CHECK-NEXT:   %sum = affine.load %out[0] : memref<4xindex>
// CHECK-NEXT:   affine.store %sum, %out[0] : memref<4xindex>
// CHECK-NEXT:   return
// CHECK-NEXT: }
func.func @total(%out: memref<4xindex>, %init: index) {
  %sum = affine.for %k = 0 to 8 iter_args(%a = %init) -> (index) {
    %next = arith.addi %a, %k : index
    affine.yield %next : index
  }
  affine.store %sum, %out[0] : memref<4xindex>
  return
}
