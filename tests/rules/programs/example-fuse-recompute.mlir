// FLAGS: --rules fuse-recompute --force fuse-recompute

// CHECK:      func.func @reversed(%out: memref<8xindex>) {
// CHECK-NEXT:   affine.for %j = 0 to 8 {
// CHECK-NEXT:     %0 = affine.apply affine_map<(d0) -> (-d0 + 7)>(%j)
// CHECK-NEXT:     %square = arith.muli %0, %0 : index
// CHECK-NEXT:     affine.store %square, %out[%j] : memref<8xindex>
// CHECK-NEXT:   }
// CHECK-NEXT:   return
// CHECK-NEXT: }
func.func @reversed(%out: memref<8xindex>) {
  %t = memref.alloc() : memref<8xindex>
  affine.for %i = 0 to 8 {
    %square = arith.muli %i, %i : index
    affine.store %square, %t[%i] : memref<8xindex>
  }
  affine.for %j = 0 to 8 {
    %v = affine.load %t[7 - %j] : memref<8xindex>
    affine.store %v, %out[%j] : memref<8xindex>
  }
  memref.dealloc %t : memref<8xindex>
  return
}
