// without: unit-step
func.func @unit_step(%m: memref<2x8xi32>, %x: i32) {
  affine.for %i = 0 to 8 step 2 {
    affine.store %x, %m[0, %i] : memref<2x8xi32>
  }
  affine.for %j = 0 to 7 {
    affine.store %x, %m[1, %j] : memref<2x8xi32>
  }
  return
}

// -----

// without: known-effects
func.func @known_effects() {
  affine.for %i = 0 to 8 {
    vector.print %i : index
  }
  affine.for %j = 0 to 7 {
    vector.print %j : index
  }
  return
}

// -----

// without: no-dependence-reversed
func.func @no_dependence_reversed(%m: memref<1xindex>) {
  %three = arith.constant 3 : index
  affine.for %i = 0 to 8 {
    %old = affine.load %m[0] : memref<1xindex>
    %twice = arith.muli %old, %three : index
    %new = arith.addi %twice, %i : index
    affine.store %new, %m[0] : memref<1xindex>
  }
  affine.for %j = 0 to 7 {
    %old = affine.load %m[0] : memref<1xindex>
    %twice = arith.muli %old, %three : index
    %new = arith.addi %twice, %j : index
    affine.store %new, %m[0] : memref<1xindex>
  }
  return
}
