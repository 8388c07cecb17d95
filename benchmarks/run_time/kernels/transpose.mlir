// One of the two accesses must walk down a column, whichever loop is inside.
func.func @transpose(%m: memref<1024x1536xf32>, %t: memref<1536x1024xf32>) {
  affine.for %i = 0 to 1024 {
    affine.for %j = 0 to 1536 {
      %x = affine.load %m[%i, %j] : memref<1024x1536xf32>
      affine.store %x, %t[%j, %i] : memref<1536x1024xf32>
    }
  }
  return
}
