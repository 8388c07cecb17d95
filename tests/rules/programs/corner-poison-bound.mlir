// Under an empty outer loop the inner bound may be poison, and zero times poison is no trip count.
// FLAGS: --rules coalesce --force coalesce

// CHECK: %[[COUNT:.*]] = arith.select
// CHECK: scf.for %{{.*}} = %c0 to %[[COUNT]]
// CHECK-NOT: scf.for
func.func @shifted(%n: index, %bits: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    %size = arith.shli %c1, %bits : index
    scf.for %j = %c0 to %size step %c1 {
      vector.print %j : index
    }
  }
  return
}
