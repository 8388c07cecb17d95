// fires
func.func @test(%m: memref<5xindex>) {
  affine.for %i = 0 to 5 {
    %pivot = affine.load %m[2] : memref<5xindex>
    %new = arith.subi %i, %pivot : index
    affine.store %new, %m[%i] : memref<5xindex>
  }
  return
}
