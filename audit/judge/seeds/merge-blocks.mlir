// without: no-outside-uses
func.func private @next() -> i32
func.func @test(%again: i1) -> i32 {
  %false = arith.constant false
  cf.br ^first(%again : i1)
^first(%more: i1):
  %kept = func.call @next() : () -> i32
  cf.br ^body(%kept, %more : i32, i1)
^body(%value: i32, %flag: i1):
  %difference = arith.subi %value, %kept : i32
  cf.cond_br %flag, ^second(%false : i1), ^done
^second(%last: i1):
  %other = func.call @next() : () -> i32
  cf.br ^body(%other, %last : i32, i1)
^done:
  return %difference : i32
}
// -----
// without: same-data-flow
func.func private @next() -> i32
func.func @test(%p: i1) -> i32 {
  cf.cond_br %p, ^left, ^right
^left:
  %a1 = func.call @next() : () -> i32
  %a2 = func.call @next() : () -> i32
  %a = arith.subi %a1, %a2 : i32
  return %a : i32
^right:
  %b1 = func.call @next() : () -> i32
  %b2 = func.call @next() : () -> i32
  %b = arith.subi %b2, %b1 : i32
  return %b : i32
}
