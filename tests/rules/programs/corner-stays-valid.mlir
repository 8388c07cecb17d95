// A simpler operand could make each of these ops invalid.

// CHECK-LABEL: func.func @attr
// CHECK: {tag}
func.func @attr(%m: memref<?xindex>, %n: index) {
  %c0 = arith.constant 0 : index
  affine.for %i = 0 to %n {
    %s = arith.addi %i, %c0 : index
    %a = affine.apply affine_map<(d)[s] -> (d * s)>(%i)[%s] {tag}
    memref.store %a, %m[%i] : memref<?xindex>
  }
  return
}

// CHECK-LABEL: func.func @par
// CHECK: scf.parallel {{.*}} step (%c1)
func.func @par(%m: memref<?xindex>, %n: index, %c: i1) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %s = arith.subi %c1, %c1 : index
  scf.if %c {
    scf.parallel (%i) = (%c0) to (%n) step (%s) { memref.store %i, %m[%i] : memref<?xindex> }
  }
  return
}
