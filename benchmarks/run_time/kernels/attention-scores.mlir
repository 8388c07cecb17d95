// Scaled products of queries and keys, for each head. Both operands run along their rows.
func.func @scores(%q: memref<6x197x64xf32>, %k: memref<6x197x64xf32>, %s: memref<6x197x197xf32>) {
  %zero = arith.constant 0.0 : f32
  %scale = arith.constant 0.125 : f32
  affine.for %h = 0 to 6 {
    affine.for %i = 0 to 197 {
      affine.for %j = 0 to 197 {
        %sum = affine.for %d = 0 to 64 iter_args(%acc = %zero) -> f32 {
          %a = affine.load %q[%h, %i, %d] : memref<6x197x64xf32>
          %b = affine.load %k[%h, %j, %d] : memref<6x197x64xf32>
          %p = arith.mulf %a, %b : f32
          %next = arith.addf %acc, %p : f32
          affine.yield %next : f32
        }
        %r = arith.mulf %sum, %scale : f32
        affine.store %r, %s[%h, %i, %j] : memref<6x197x197xf32>
      }
    }
  }
  return
}
