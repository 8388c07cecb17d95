// without: same-trip-count
func.func @test(%m1: memref<1xindex>, %m2: memref<1xindex>) {
  affine.for %i1 = 0 to 1 {
    affine.store %i1, %m1[%i1] : memref<1xindex>
  }
  affine.for %i2 = 0 to 0 {
    affine.store %i2, %m2[%i2] : memref<1xindex>
  }
  return
}

// -----

// without: known-effects
func.func private @opaque0(memref<1xi32>)
func.func private @emit3(i32)
func.func @test(%m0: memref<1xi32>, %0: i32) {
  affine.for %i0 = 0 to 4 {
    func.call @opaque0(%m0) : (memref<1xi32>) -> ()
  }
  affine.for %i2 = 0 to 4 {
    func.call @emit3(%0) : (i32) -> ()
  }
  return
}

// -----

// without: clear-path
func.func @test(%n0: index, %m0: memref<2xindex>, %x0: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i0 = %c0 to %n0 step %c1 {
    memref.store %i0, %m0[%i0] : memref<2xindex>
  }
  memref.store %x0, %m0[%c1] : memref<2xindex>
  scf.for %i1 = %c0 to %n0 step %c1 {
    memref.store %i1, %m0[%i1] : memref<2xindex>
  }
  return
}

// -----

// without: no-value-flows
func.func @test(%x: i32, %y: i32) -> i32 {
  %first = affine.for %i = 0 to 2 iter_args(%a = %x) -> (i32) {
    %next = arith.muli %a, %y : i32
    affine.yield %next : i32
  }
  %second = affine.for %j = 0 to 2 iter_args(%b = %y) -> (i32) {
    %next = arith.addi %b, %first : i32
    affine.yield %next : i32
  }
  return %second : i32
}

// -----

// without: no-dependence-reversed
func.func @test(%m: memref<3xindex>) {
  affine.for %i = 0 to 2 {
    affine.store %i, %m[%i] : memref<3xindex>
  }
  affine.for %j = 0 to 2 {
    affine.store %j, %m[%j + 1] : memref<3xindex>
  }
  return
}
