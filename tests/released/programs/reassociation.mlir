// FIRES: my-gather-constants
func.func @test(%x0: index, %x1: index, %x2: index) -> index {
  %c0 = arith.constant true
  %c1 = arith.constant 3 : index
  %v0 = arith.cmpi ult, %x0, %x1 : index
  %v1 = arith.xori %v0, %c0 : i1
  scf.if %v1 {
    %v2 = arith.xori %v1, %c0 : i1
    %r0, %r1 = scf.if %v2 -> (index, index) {
      %v3 = arith.select %v0, %x2, %x2 : index
      scf.yield %v3, %v3 : index, index
    } else {
      scf.yield %x1, %x0 : index, index
    }
  }
  return %x0 : index
}
