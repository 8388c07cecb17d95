// without: same-cell
func.func @test(%x1: i8, %0: memref<1xi8>) {
  affine.for %i0 = 0 to 1 {
    affine.store %x1, %0[%i0] : memref<1xi8>
  }
  return
}

// -----

// without: loop-runs
func.func @test(%x1: f32, %0: index, %1: memref<1xf32>) {
  %2 = arith.constant 1 : index
  %c0 = arith.constant 0 : index
  scf.for %i0 = %c0 to %0 step %2 {
    memref.store %x1, %1[%2] : memref<1xf32>
  }
  return
}

// -----

// without: no-other-access
func.func @test(%m0: memref<3xf32>) {
  affine.for %i0 = 0 to 3 {
    %v1 = affine.load %m0[%i0] : memref<3xf32>
    affine.store %v1, %m0[2] : memref<3xf32>
  }
  return
}
