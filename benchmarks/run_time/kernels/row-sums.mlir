// The sum of each row, added in order.
func.func @sums(%m: memref<1201x1499xf32>, %sums: memref<1201xf32>) {
  %zero = arith.constant 0.0 : f32
  affine.for %o = 0 to 1201 {
    %sum = affine.for %i = 0 to 1499 iter_args(%acc = %zero) -> f32 {
      %x = affine.load %m[%o, %i] : memref<1201x1499xf32>
      %next = arith.addf %acc, %x : f32
      affine.yield %next : f32
    }
    affine.store %sum, %sums[%o] : memref<1201xf32>
  }
  return
}
