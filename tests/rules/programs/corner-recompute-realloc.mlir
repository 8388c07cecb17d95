// A realloc hands the contents on, so the loads are not the temporary's only readers.
// FLAGS: --rules fuse-recompute --force fuse-recompute

// CHECK: affine.store %i, %t[%i]
// CHECK: memref.realloc %t
func.func @grown() -> (index, index) {
  %t = memref.alloc() : memref<4xindex>
  affine.for %i = 0 to 4 {
    affine.store %i, %t[%i] : memref<4xindex>
  }
  %a = affine.load %t[1] : memref<4xindex>
  %r = memref.realloc %t : memref<4xindex> to memref<8xindex>
  %b = affine.load %r[2] : memref<8xindex>
  return %a, %b : index, index
}
