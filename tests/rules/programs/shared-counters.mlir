// Distribution leaves two nests with the same counters. One is interchanged, and then they are fused again.
// FLAGS: --rules distribute,interchange,fuse --extractor random --seed 3

// CHECK-COUNT-2: affine.store
func.func @two_stores(%m: memref<2x4x4xindex>) {
  affine.for %i = 0 to 4 {
    affine.for %j = 0 to 4 {
      affine.store %i, %m[0, %i, %j] : memref<2x4x4xindex>
      affine.store %j, %m[1, %i, %j] : memref<2x4x4xindex>
    }
  }
  return
}
