// A matrix product as one would first write it. The inner loop walks %b by columns and waits on each addition.
//   eqopt opt --assume-noalias examples/matmul.mlir
func.func @matmul(%a: memref<128x96xf32>, %b: memref<96x160xf32>, %c: memref<128x160xf32>) {
  %zero = arith.constant 0.0 : f32
  affine.for %i = 0 to 128 {
    affine.for %j = 0 to 160 {
      affine.store %zero, %c[%i, %j] : memref<128x160xf32>
      affine.for %k = 0 to 96 {
        %x = affine.load %a[%i, %k] : memref<128x96xf32>
        %y = affine.load %b[%k, %j] : memref<96x160xf32>
        %old = affine.load %c[%i, %j] : memref<128x160xf32>
        %product = arith.mulf %x, %y : f32
        %new = arith.addf %old, %product : f32
        affine.store %new, %c[%i, %j] : memref<128x160xf32>
      }
    }
  }
  return
}
