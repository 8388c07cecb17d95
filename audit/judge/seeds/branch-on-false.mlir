// fires
func.func @test(%x: i32, %y: i32) -> i32 {
  %false = arith.constant false
  cf.cond_br %false, ^done(%x : i32), ^done(%y : i32)
^done(%result: i32):
  return %result : i32
}
