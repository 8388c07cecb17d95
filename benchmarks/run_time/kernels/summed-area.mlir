// A summed-area table, in place: running sums along the rows, then down the columns.
func.func @table(%m: memref<903x1101xf64>) {
  affine.for %i = 0 to 903 {
    affine.for %j = 1 to 1101 {
      %left = affine.load %m[%i, %j - 1] : memref<903x1101xf64>
      %x = affine.load %m[%i, %j] : memref<903x1101xf64>
      %sum = arith.addf %left, %x : f64
      affine.store %sum, %m[%i, %j] : memref<903x1101xf64>
    }
  }
  affine.for %j = 0 to 1101 {
    affine.for %i = 1 to 903 {
      %above = affine.load %m[%i - 1, %j] : memref<903x1101xf64>
      %x = affine.load %m[%i, %j] : memref<903x1101xf64>
      %sum = arith.addf %above, %x : f64
      affine.store %sum, %m[%i, %j] : memref<903x1101xf64>
    }
  }
  return
}
