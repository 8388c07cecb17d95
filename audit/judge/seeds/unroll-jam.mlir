// without: all-reductions
func.func @test(%0: f32) -> f32 {
  %c1 = arith.constant -0.0 : f32
  %r2 = affine.for %i0 = 0 to 2 iter_args(%a2 = %c1) -> (f32) {
    %r5 = affine.for %i1 = 0 to 1 iter_args(%a5 = %a2) -> (f32) {
      %v8 = arith.addf %a5, %0 : f32
      affine.yield %v8 : f32
    }
    affine.yield %r5 : f32
  }
  return %r2 : f32
}

// -----

// without: no-dependence-reversed
func.func @test(%m1: memref<3xindex>, %m3: memref<2x3xindex>) {
  affine.for %i0 = 0 to 3 {
    affine.store %i0, %m1[%i0] : memref<3xindex>
    affine.for %i1 = 0 to 2 {
      %v8 = affine.load %m1[%i1] : memref<3xindex>
      affine.store %v8, %m3[%i1, %i0] : memref<2x3xindex>
    }
  }
  return
}

// -----

// without: known-effects
func.func private @emit(index, index)
func.func @test() {
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to 2 {
      func.call @emit(%i, %j) : (index, index) -> ()
    }
  }
  return
}

// -----

// without: no-other-use
func.func @test(%m: memref<8xi32>, %x: i32) -> i32 {
  %c0 = arith.constant 0 : i32
  %sum = affine.for %i = 0 to 8 iter_args(%a = %c0) -> (i32) {
    affine.store %a, %m[%i] : memref<8xi32>
    %next = arith.addi %a, %x : i32
    affine.yield %next : i32
  }
  return %sum : i32
}

// -----

// without: may-regroup
func.func @test(%m: memref<9xf32>) -> f32 {
  %zero = arith.constant -0.0 : f32
  %sum = affine.for %i = 0 to 9 iter_args(%a = %zero) -> (f32) {
    %v = affine.load %m[%i] : memref<9xf32>
    %next = arith.addf %a, %v : f32
    affine.yield %next : f32
  }
  return %sum : f32
}

// -----

// without: inner-bounds-invariant
func.func @test(%m: memref<8x8xi32>, %x: i32) {
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to affine_map<(d0) -> (d0)>(%i) {
      affine.store %x, %m[%i, %j] : memref<8x8xi32>
    }
  }
  return
}
