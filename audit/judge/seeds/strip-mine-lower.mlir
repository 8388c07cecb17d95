// without: unit-step
func.func @unit_step(%m: memref<4x80xi32>, %x: i32) {
  affine.for %i = 0 to 4 step 2 {
    affine.for %j = 0 to affine_map<(d0) -> (d0 + 70)>(%i) {
      affine.store %x, %m[%i, %j] : memref<4x80xi32>
    }
  }
  return
}

// -----

// without: is-triangle
func.func @is_triangle(%m: memref<3x80xi32>, %x: i32) {
  affine.for %i = 0 to 3 {
    affine.for %j = 0 to affine_map<(d0) -> (d0 * 2 + 70)>(%i) {
      affine.store %x, %m[%i, %j] : memref<3x80xi32>
    }
  }
  return
}

// -----

// without: safe-if-empty
func.func @safe_if_empty(%m: memref<4x80xi32>, %x: i32, %n: index, %bits: index) {
  %c1 = arith.constant 1 : index
  %size = arith.shli %c1, %bits : index
  affine.for %i = 0 to %n {
    affine.for %j = 0 to affine_map<(d0)[s0] -> (d0 + s0)>(%i)[%size] {
      affine.store %x, %m[%i, %j] : memref<4x80xi32>
    }
  }
  return
}

// -----

// without: known-effects
func.func @known_effects() {
  affine.for %i = 0 to 2 {
    affine.for %j = 0 to affine_map<(d0) -> (d0 + 70)>(%i) {
      vector.print %j : index
    }
  }
  return
}

// -----

// without: no-dependence-reversed
func.func @no_dependence_reversed(%m: memref<1xindex>) {
  %three = arith.constant 3 : index
  affine.for %i = 0 to 2 {
    affine.for %j = 0 to affine_map<(d0) -> (d0 + 70)>(%i) {
      %old = affine.load %m[0] : memref<1xindex>
      %twice = arith.muli %old, %three : index
      %new = arith.addi %twice, %j : index
      affine.store %new, %m[0] : memref<1xindex>
    }
  }
  return
}
