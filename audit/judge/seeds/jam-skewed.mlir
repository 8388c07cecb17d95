// fires
func.func @test(%m: memref<5x12xindex>) {
  affine.for %i = 0 to 4 {
    affine.for %j = 0 to 8 {
      %old = affine.load %m[%i, %j + 1] : memref<5x12xindex>
      %new = arith.subi %j, %old : index
      affine.store %new, %m[%i + 1, %j] : memref<5x12xindex>
    }
  }
  return
}

// -----

// without: no-dependence-reversed
func.func @test(%m: memref<5x12xindex>) {
  affine.for %i = 0 to 4 {
    affine.for %j = 0 to 8 {
      %old = affine.load %m[%i, %j + 3] : memref<5x12xindex>
      %new = arith.subi %j, %old : index
      affine.store %new, %m[%i + 1, %j] : memref<5x12xindex>
    }
  }
  return
}

// -----

// without: known-effects
func.func private @emit(index, index)
func.func @test() {
  affine.for %i = 0 to 4 {
    affine.for %j = 0 to 8 {
      func.call @emit(%i, %j) : (index, index) -> ()
    }
  }
  return
}

// -----

// without: inner-bounds-invariant
func.func @test(%m: memref<5x12xindex>) {
  affine.for %i = 0 to 4 {
    affine.for %j = 0 to affine_map<(d0) -> (d0 + 7)>(%i) {
      affine.store %j, %m[%i, %j] : memref<5x12xindex>
    }
  }
  return
}
