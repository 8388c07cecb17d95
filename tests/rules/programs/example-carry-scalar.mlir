// FLAGS: --rules memory --force carry-scalar

// CHECK:      func.func @total(%n: index) -> index {
// CHECK-NEXT:   %1 = affine.for %i = 0 to %n iter_args(%0 = %n) -> (index) {
// CHECK-NEXT:     %new = arith.addi %0, %i : index
// CHECK-NEXT:     affine.yield %new : index
// CHECK-NEXT:   }
// CHECK-NEXT:   return %1 : index
// CHECK-NEXT: }
func.func @total(%n: index) -> index {
  %sum = memref.alloca() : memref<index>
  affine.store %n, %sum[] : memref<index>
  affine.for %i = 0 to %n {
    %old = affine.load %sum[] : memref<index>
    %new = arith.addi %old, %i : index
    affine.store %new, %sum[] : memref<index>
  }
  %total = affine.load %sum[] : memref<index>
  return %total : index
}
