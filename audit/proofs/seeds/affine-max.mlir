// without: always-wins
func.func @test() -> index {
  %c0 = arith.constant 2 : index
  %c1 = arith.constant 0 : index
  %c2 = arith.constant 1 : index
  %r0 = scf.for %i0 = %c1 to %c0 step %c2 iter_args(%a0 = %c1) -> (index) {
    %v0 = affine.max affine_map<(d0) -> (d0, 0)>(%i0)
    scf.yield %v0 : index
  }
  return %r0 : index
}
