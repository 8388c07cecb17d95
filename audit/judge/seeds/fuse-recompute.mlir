// without: private-temporary
func.func @test(%x0: i8, %0: memref<1xi8>) -> i8 {
  %c1 = arith.constant 0 : index
  affine.for %i0 = 0 to 1 {
    affine.store %x0, %0[%i0] : memref<1xi8>
  }
  %v1 = memref.load %0[%c1] : memref<1xi8>
  return %v1 : i8
}

// -----

// without: inputs-unchanged
func.func @test(%n0: index, %m0: memref<2xindex>, %x0: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %t0 = memref.alloca() : memref<2xindex>
  scf.for %i0 = %c0 to %n0 step %c1 {
    %v0 = memref.load %m0[%i0] : memref<2xindex>
    memref.store %v0, %t0[%i0] : memref<2xindex>
  }
  memref.store %x0, %m0[%c1] : memref<2xindex>
  scf.for %i1 = %c0 to %n0 step %c1 {
    %v2 = memref.load %t0[%i1] : memref<2xindex>
    memref.store %v2, %m0[%i1] : memref<2xindex>
  }
  return
}

// -----

// without: known-effects
func.func private @next() -> index
func.func @test(%out: memref<2xindex>) {
  %t = memref.alloc() : memref<2xindex>
  affine.for %i = 0 to 2 {
    %v = func.call @next() : () -> index
    affine.store %v, %t[%i] : memref<2xindex>
  }
  affine.for %j = 0 to 2 {
    %v = affine.load %t[1 - %j] : memref<2xindex>
    affine.store %v, %out[%j] : memref<2xindex>
  }
  return
}

// -----

// without: every-cell-produced
func.func @test(%out: memref<8xindex>) {
  %t = memref.alloc() : memref<8xindex>
  affine.for %i = 0 to 7 {
    %c7 = arith.constant 7 : index
    %rest = arith.subi %c7, %i : index
    %v = arith.divui %c7, %rest : index
    affine.store %v, %t[%i] : memref<8xindex>
  }
  affine.for %j = 0 to 8 {
    %v = affine.load %t[%j] : memref<8xindex>
    affine.store %v, %out[%j] : memref<8xindex>
  }
  return
}

// -----

// without: nothing-carried
func.func @f(%x: i32) -> i32 {
  %t = memref.alloca() : memref<2x2xi32>
  affine.for %i = 0 to 2 {
    %r = affine.for %j = 0 to 2 iter_args(%a = %x) -> i32 {
      %b = arith.addi %a, %x : i32
      affine.store %b, %t[%i, %j] : memref<2x2xi32>
      affine.yield %b : i32
    }
  }
  %v = affine.load %t[1, 1] : memref<2x2xi32>
  return %v : i32
}
