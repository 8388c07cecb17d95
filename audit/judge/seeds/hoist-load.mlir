// without: same-cell
func.func @test(%m0: memref<1xindex>) {
  %t0 = memref.alloc() : memref<1xindex>
  affine.for %i0 = 0 to 1 {
    %v0 = affine.load %m0[%i0] : memref<1xindex>
    affine.store %v0, %t0[%i0] : memref<1xindex>
  }
  return
}

// -----

// without: not-written
func.func @test(%0: memref<3xf32>) {
  %c0 = arith.constant 3.0 : f32
  affine.for %i0 = 0 to 2 {
    %v0 = affine.load %0[2] : memref<3xf32>
    %v2 = arith.mulf %v0, %c0 : f32
    affine.store %v2, %0[2] : memref<3xf32>
  }
  return
}

// -----

// without: loop-runs
func.func @test(%m: memref<?xi32>, %n: index, %x: i32) -> i32 {
  %sum = affine.for %i = 0 to %n iter_args(%a = %x) -> (i32) {
    %v = affine.load %m[symbol(%n) - 1] : memref<?xi32>
    %next = arith.addi %a, %v : i32
    affine.yield %next : i32
  }
  return %sum : i32
}
