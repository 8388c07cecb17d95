// With the last tile apart, the others are known to be full.
// FLAGS: --rules min-max --force peel-last

// CHECK: scf.for
// CHECK-NEXT: call @use(%c4)
// CHECK: scf.for
// CHECK: call @use
func.func private @use(index)
func.func @tiles(%n: index) {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  scf.for %i = %c0 to %n step %c4 {
    %size = affine.min affine_map<(d0)[s0] -> (4, s0 - d0)>(%i)[%n]
    func.call @use(%size) : (index) -> ()
  }
  return
}
