// A filter with 63 taps over a long signal.
func.func @filter(%signal: memref<200062xf32>, %taps: memref<63xf32>, %out: memref<200000xf32>) {
  %zero = arith.constant 0.0 : f32
  affine.for %i = 0 to 200000 {
    %sum = affine.for %t = 0 to 63 iter_args(%acc = %zero) -> f32 {
      %x = affine.load %signal[%i + %t] : memref<200062xf32>
      %w = affine.load %taps[%t] : memref<63xf32>
      %p = arith.mulf %x, %w : f32
      %next = arith.addf %acc, %p : f32
      affine.yield %next : f32
    }
    affine.store %sum, %out[%i] : memref<200000xf32>
  }
  return
}
