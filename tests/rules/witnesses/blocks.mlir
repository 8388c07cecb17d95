// FLAGS: --rules single-source-parameter --force single-source-parameter
// GUARD: single-source-parameter.no-other-source
func.func @test(%x0: i32, %x1: i32) -> i32 {
  %c1 = arith.constant 1 : i32
  cf.switch %c1 : i32, [
    default: ^bb1,
    0: ^bb2,
    1: ^bb1
  ]
^bb1:
  cf.br ^bb0(%x1 : i32)
^bb2:
  cf.br ^bb0(%x0 : i32)
^bb0(%a3: i32):
  return %a3 : i32
}
