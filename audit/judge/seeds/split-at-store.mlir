// fires
func.func @test(%m: memref<5xindex>) {
  affine.for %i = 0 to 5 {
    %pivot = affine.load %m[2] : memref<5xindex>
    %new = arith.subi %i, %pivot : index
    affine.store %new, %m[%i] : memref<5xindex>
  }
  return
}

// -----

// without: fixed-crossing
func.func @f(%m: memref<16xi32>) {
  affine.for %i = 0 to 4 {
    %v = affine.load %m[3] : memref<16xi32>
    %w = arith.addi %v, %v : i32
    affine.store %w, %m[%i * 2] : memref<16xi32>
  }
  return
}
