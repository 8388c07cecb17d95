// fires
func.func @test(%m: memref<9x9xindex>) {
  affine.for %i = 0 to 8 {
    affine.for %k = 0 to affine_map<(d0) -> (d0)>(%i) {
      %old = affine.load %m[%k, 8] : memref<9x9xindex>
      %new = arith.subi %k, %old : index
      affine.store %new, %m[%i, 8] : memref<9x9xindex>
    }
    affine.store %i, %m[%i, 7] : memref<9x9xindex>
  }
  return
}

// -----

// without: no-value-flows
func.func @test(%m: memref<9x9xindex>) {
  affine.for %i = 0 to 8 {
    %first = affine.load %m[%i, 8] : memref<9x9xindex>
    affine.for %k = 0 to affine_map<(d0) -> (d0)>(%i) {
      %old = affine.load %m[%i, %k] : memref<9x9xindex>
      %new = arith.subi %first, %old : index
      affine.store %new, %m[%i, %k] : memref<9x9xindex>
    }
  }
  return
}

// -----

// without: known-effects
func.func private @emit(index)
func.func @test(%m: memref<9x9xindex>) {
  affine.for %i = 0 to 8 {
    affine.for %k = 0 to affine_map<(d0) -> (d0)>(%i) {
      %old = affine.load %m[%i, %k] : memref<9x9xindex>
      %new = arith.subi %k, %old : index
      affine.store %new, %m[%i, 8] : memref<9x9xindex>
      func.call @emit(%new) : (index) -> ()
    }
  }
  return
}

// -----

// without: starts-early
func.func @test(%m: memref<9x9xindex>) {
  affine.for %i = 0 to 8 {
    affine.store %i, %m[8, 8] : memref<9x9xindex>
    affine.for %k = 0 to affine_map<(d0) -> (d0)>(%i) {
      %old = affine.load %m[8, 8] : memref<9x9xindex>
      %new = arith.subi %k, %old : index
      affine.store %new, %m[%i, %k] : memref<9x9xindex>
    }
  }
  return
}

// -----

// without: no-dependence-reversed
func.func @test(%m: memref<9x9xindex>) {
  affine.for %i = 0 to 8 {
    affine.for %k = 0 to affine_map<(d0) -> (d0)>(%i) {
      %old = affine.load %m[%i, %k + 1] : memref<9x9xindex>
      %new = arith.subi %k, %old : index
      affine.store %new, %m[%i + 1, %k] : memref<9x9xindex>
    }
  }
  return
}

// -----

// without: finishes-late
func.func @test(%m: memref<9x9xindex>) {
  affine.for %i = 0 to 8 {
    affine.for %k = 0 to affine_map<(d0) -> (d0)>(%i) {
      %old = affine.load %m[8, 8] : memref<9x9xindex>
      %new = arith.subi %k, %old : index
      affine.store %new, %m[%i, %k] : memref<9x9xindex>
    }
    affine.store %i, %m[8, 8] : memref<9x9xindex>
  }
  return
}
