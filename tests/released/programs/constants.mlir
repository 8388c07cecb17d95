// FIRES: my-fold
func.func @test() -> f32 {
  %big = arith.constant 16777216.0 : f32
  %one = arith.constant 1.0 : f32
  %sum = arith.addf %big, %one : f32
  %back = arith.subf %sum, %big : f32
  return %back : f32
}
