// FLAGS: --rules reduction-init --force reduction-init
// GUARD: reduction-init.no-other-use
func.func @running(%init: i32, %x: i32) -> i32 {
  %sum = affine.for %i = 0 to 2 iter_args(%a = %init) -> (i32) {
    vector.print %a : i32
    %next = arith.addi %a, %x : i32
    affine.yield %next : i32
  }
  return %sum : i32
}

// -----

// FLAGS: --rules reduction-init --force reduction-init
// GUARD: reduction-init.may-regroup
func.func @rounding() -> f32 {
  %big = arith.constant 16777216.0 : f32
  %one = arith.constant 1.0 : f32
  %sum = affine.for %i = 0 to 2 iter_args(%a = %big) -> (f32) {
    %next = arith.addf %a, %one : f32
    affine.yield %next : f32
  }
  return %sum : f32
}
