// without: unit-step
func.func @unit_step(%m: memref<8x8xi32>) {
  %b = memref.alloca() : memref<8x8xi32>
  memref.copy %m, %b : memref<8x8xi32> to memref<8x8xi32>
  affine.for %i = 0 to 2 {
    affine.for %j = 0 to 4 step 2 {
      affine.for %k = 0 to 2 {
        %x = affine.load %b[%k, %j] : memref<8x8xi32>
        affine.store %x, %m[%i + 4, %j] : memref<8x8xi32>
      }
    }
  }
  return
}

// -----

// without: same-for-all-rows
func.func @same_for_all_rows(%m: memref<8x8xi32>) {
  %b = memref.alloca() : memref<8x8xi32>
  memref.copy %m, %b : memref<8x8xi32> to memref<8x8xi32>
  affine.for %i = 0 to 2 {
    affine.for %j = 0 to 2 {
      affine.for %k = 0 to 2 {
        %bit = affine.load %m[7, %i] : memref<8x8xi32>
        %one = arith.constant 1 : i32
        %low = arith.andi %bit, %one : i32
        %shift = arith.index_cast %low : i32 to index
        %at = arith.addi %j, %shift : index
        %x = memref.load %b[%k, %at] : memref<8x8xi32>
        affine.store %x, %m[%i + 4, %j] : memref<8x8xi32>
      }
    }
  }
  return
}

// -----

// without: same-control
func.func @same_control(%m: memref<8x8xi32>) {
  %b = memref.alloca() : memref<8x8xi32>
  memref.copy %m, %b : memref<8x8xi32> to memref<8x8xi32>
  affine.for %i = 0 to 2 {
    affine.for %j = 0 to 2 {
      affine.for %k = 0 to affine_map<(d0) -> (d0 + 1)>(%i) {
        %x = affine.load %b[%k, %j] : memref<8x8xi32>
        affine.store %x, %m[%i + 4, %j] : memref<8x8xi32>
      }
    }
  }
  return
}

// -----

// without: known-effects
func.func @known_effects(%m: memref<8x8xi32>, %at: index) {
  %b = memref.alloca() : memref<8x8xi32>
  memref.copy %m, %b : memref<8x8xi32> to memref<8x8xi32>
  %c7 = arith.constant 7 : index
  %inside = arith.cmpi ult, %at, %c7 : index
  affine.for %i = 0 to 2 {
    affine.for %j = 0 to 2 {
      affine.for %k = 0 to 2 {
        cf.assert %inside, "out of bounds"
        %x = affine.load %b[%k + symbol(%at), %j] : memref<8x8xi32>
        affine.store %x, %m[%i, %j] : memref<8x8xi32>
      }
    }
  }
  return
}

// -----

// without: not-written
func.func @not_written(%m: memref<8x8xi32>) {
  affine.for %i = 0 to 2 {
    affine.for %j = 0 to 2 {
      affine.for %k = 0 to 2 {
        %x = affine.load %m[%k, %j] : memref<8x8xi32>
        %y = arith.addi %x, %x : i32
        affine.store %y, %m[%k, %j] : memref<8x8xi32>
      }
    }
  }
  return
}
