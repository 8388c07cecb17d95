// FLAGS: --rules carry-cell --force carry-cell

// CHECK:      func.func @total(%sum: memref<index>) {
// CHECK-NEXT:   %0 = affine.load %sum[] : memref<index>
// CHECK-NEXT:   %2 = affine.for %i = 0 to 8 iter_args(%1 = %0) -> (index) {
// CHECK-NEXT:     %new = arith.addi %1, %i : index
// CHECK-NEXT:     affine.yield %new : index
// CHECK-NEXT:   }
// CHECK-NEXT:   affine.store %2, %sum[] : memref<index>
// CHECK-NEXT:   return
// CHECK-NEXT: }
func.func @total(%sum: memref<index>) {
  affine.for %i = 0 to 8 {
    %old = affine.load %sum[] : memref<index>
    %new = arith.addi %old, %i : index
    affine.store %new, %sum[] : memref<index>
  }
  return
}
