// memref.distinct_objects speaks of one pair of buffers, and not of the pair in another iteration.
// FLAGS: --rules distribute --force distribute

// CHECK-LABEL: @swapped
// CHECK: affine.for
// CHECK-NOT: affine.for
func.func @swapped(%left: memref<i32>, %right: memref<i32>, %x: i32, %y: i32) {
  %c0 = arith.constant 0 : index
  affine.for %i = 0 to 2 {
    %even = arith.cmpi eq, %i, %c0 : index
    %a = arith.select %even, %left, %right : memref<i32>
    %b = arith.select %even, %right, %left : memref<i32>
    %p, %q = memref.distinct_objects %a, %b : memref<i32>, memref<i32>
    memref.store %x, %p[] : memref<i32>
    memref.store %y, %q[] : memref<i32>
  }
  return
}

// CHECK-LABEL: @fixed
// CHECK: affine.for
// CHECK: affine.for
func.func @fixed(%left: memref<2xi32>, %right: memref<2xi32>, %x: i32, %y: i32) {
  %p, %q = memref.distinct_objects %left, %right : memref<2xi32>, memref<2xi32>
  affine.for %i = 0 to 2 {
    affine.store %x, %p[%i] : memref<2xi32>
    affine.store %y, %q[%i] : memref<2xi32>
  }
  return
}
