// without: unchanged
func.func @test(%0: f32) -> f32 {
  %c1 = arith.constant -0.0 : f32
  %r2 = affine.for %i0 = 0 to 1 iter_args(%a2 = %c1) -> (f32) {
    affine.yield %0 : f32
  }
  return %r2 : f32
}
