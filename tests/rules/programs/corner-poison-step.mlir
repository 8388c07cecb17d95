// Under an empty outer loop the inner step may be poison, and the trip count must not divide by it.
// FLAGS: --rules coalesce --force coalesce

// CHECK: %[[STEP:.*]] = arith.select %{{.*}}, %step, %c1
// CHECK: affine.max {{.*}}[%[[STEP]]]
// CHECK: scf.for
// CHECK-NOT: scf.for
func.func @shifted(%n: index, %bits: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  scf.for %i = %c0 to %n step %c1 {
    %step = arith.shli %c1, %bits : index
    scf.for %j = %c0 to %c4 step %step {
      vector.print %j : index
    }
  }
  return
}
