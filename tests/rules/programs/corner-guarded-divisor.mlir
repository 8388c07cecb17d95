// Under the branch the maximum is %n. Out of it, a division by %n could trap.
// FLAGS: --cost size --force if-to-select

// CHECK: affine.max
func.func @speculated(%x: index, %n: index, %b: i1) -> (index, i1) {
  %c0 = arith.constant 0 : index
  %p = arith.cmpi sgt, %n, %c0 : index
  %old = arith.andi %b, %p : i1
  %c = arith.andi %p, %b : i1
  %r = scf.if %c -> index {
    %m = affine.max affine_map<()[s] -> (s, 1)>()[%n]
    %q = affine.apply affine_map<()[a, s] -> (a floordiv s)>()[%x, %m]
    scf.yield %q : index
  } else { scf.yield %x : index }
  return %r, %old : index, i1
}
