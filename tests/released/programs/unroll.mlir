// FIRES: my-unroll-fully
func.func @moving(%a: memref<2xi32>, %x: i32) {
  affine.for %i = 0 to 2 {
    affine.store %x, %a[%i] : memref<2xi32>
  }
  return
}

// -----

// FIRES: my-unroll-partly
func.func @last(%n: index) -> index {
  %last = affine.for %i = 0 to %n iter_args(%a = %n) -> (index) {
    affine.yield %i : index
  }
  return %last : index
}
