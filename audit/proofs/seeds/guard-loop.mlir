// fires
func.func @test(%m: memref<6xindex>) {
  affine.for %i = 0 to 5 {
    affine.for %j = 0 to affine_map<(d0) -> (d0)>(%i) {
      %old = affine.load %m[%i] : memref<6xindex>
      %v = affine.load %m[%j] : memref<6xindex>
      %new = arith.subi %v, %old : index
      affine.store %new, %m[%i] : memref<6xindex>
    }
  }
  return
}
