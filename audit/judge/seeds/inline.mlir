// without: final-body
func.func @hook(%x: i8) -> i8 attributes {llvm.linkage = #llvm.linkage<weak>} {
  return %x : i8
}
func.func @test(%x: i8) -> i8 {
  %r = call @hook(%x) : (i8) -> i8
  return %r : i8
}
// -----
// without: one-block
func.func private @show(%x: i8) {
  cf.br ^print
^print:
  vector.print %x : i8
  cf.br ^again
^again:
  %c0 = arith.constant 0 : i8
  %zero = arith.cmpi eq, %x, %c0 : i8
  cf.cond_br %zero, ^done, ^more
^more:
  vector.print %x : i8
  return
^done:
  return
}
func.func @test(%x: i8) {
  call @show(%x) : (i8) -> ()
  return
}
// -----
// without: affine-scope
func.func private @fill(%m: memref<4xi8>, %n: index, %x: i8) {
  affine.parallel (%i) = (0) to (symbol(%n)) {
    affine.store %x, %m[%i] : memref<4xi8>
  }
  return
}
func.func @test(%m: memref<4xi8>, %x: i8) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  scf.for %n = %c0 to %c4 step %c1 {
    func.call @fill(%m, %n, %x) : (memref<4xi8>, index, i8) -> ()
  }
  return
}
