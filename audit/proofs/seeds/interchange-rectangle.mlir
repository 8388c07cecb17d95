// without: inner-bounds-invariant
func.func @test(%m: memref<3x3xi32>, %x: i32) {
  affine.for %i = 0 to 3 {
    affine.for %j = 0 to affine_map<(d0) -> (d0)>(%i) {
      affine.store %x, %m[%j, %i] : memref<3x3xi32>
    }
  }
  return
}

// -----

// without: no-dependence-reversed
func.func @test(%m0: memref<i64>) {
  affine.for %i1 = 0 to 3 step 2 {
    affine.for %i2 = 0 to 2 {
      %v1 = arith.index_cast %i1 : index to i64
      %v8 = affine.load %m0[] : memref<i64>
      %v9 = arith.subi %v1, %v8 : i64
      affine.store %v9, %m0[] : memref<i64>
    }
  }
  return
}

// -----

// without: known-effects
func.func private @emit(index, index)
func.func @test() {
  affine.for %i = 0 to 3 {
    affine.for %j = 0 to 2 {
      func.call @emit(%i, %j) : (index, index) -> ()
    }
  }
  return
}

// -----

// without: safe-if-empty
func.func @test(%m: memref<4x4xindex>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  scf.for %i = %c0 to %n step %c1 {
    scf.for %j = %c0 to %c3 step %n {
      memref.store %j, %m[%i, %j] : memref<4x4xindex>
    }
  }
  return
}
