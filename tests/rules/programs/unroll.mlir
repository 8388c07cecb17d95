// FLAGS: --rules none --force unroll=3
func.func private @use(index)

// CHECK-LABEL: @few_iterations
// CHECK-NOT: affine.for
// CHECK-COUNT-2: call @use
// CHECK-NEXT: return
func.func @few_iterations() {
  affine.for %i = 5 to 9 step 2 {
    func.call @use(%i) : (index) -> ()
  }
  return
}

// CHECK-LABEL: @factor_divides
// CHECK: affine.for {{.*}} step 3
// CHECK-NOT: affine.for
func.func @factor_divides(%n: index) {
  affine.for %i = 0 to affine_map<()[s0] -> (s0 * 3)>()[%n] {
    func.call @use(%i) : (index) -> ()
  }
  return
}

// CHECK-LABEL: @unknown_step
// CHECK-COUNT-2: scf.for
// CHECK-NOT: scf.for
func.func @unknown_step(%low: index, %high: index, %step: index) {
  scf.for %i = %low to %high step %step {
    func.call @use(%i) : (index) -> ()
  }
  return
}
