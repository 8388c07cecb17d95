// FIRES: reverse-loop
func.func @count(%a: memref<4xindex>) {
  affine.for %i = 0 to 4 {
    affine.store %i, %a[%i] : memref<4xindex>
  }
  return
}

// -----

// FIRES: first-value-unchanged
func.func @passed_on(%x: i8) -> i8 {
  %r = affine.for %i = 0 to 4 iter_args(%a = %x) -> (i8) {
    affine.yield %a : i8
  }
  return %r : i8
}
