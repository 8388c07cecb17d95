// without: no-dependence-reversed
func.func @test(%m1: memref<2xindex>) {
  affine.for %i0 = 0 to 2 {
    affine.store %i0, %m1[%i0] : memref<2xindex>
    affine.for %i1 = 0 to 2 {
      %v4 = affine.load %m1[%i1] : memref<2xindex>
      %v5 = arith.subi %i1, %v4 : index
      affine.store %v5, %m1[%i1] : memref<2xindex>
    }
  }
  return
}

// -----

// without: no-value-flows
func.func @test(%a: memref<2xi32> {llvm.noalias}, %b: memref<2xi32> {llvm.noalias}, %c: memref<2xi32> {llvm.noalias}) {
  affine.for %i = 0 to 2 {
    %v = affine.load %a[%i] : memref<2xi32>
    affine.store %v, %b[%i] : memref<2xi32>
    affine.store %v, %c[%i] : memref<2xi32>
  }
  return
}

// -----

// without: known-effects
func.func private @look(memref<2xindex>)
func.func @test(%m: memref<2xindex>) {
  affine.for %i = 0 to 2 {
    affine.store %i, %m[%i] : memref<2xindex>
    func.call @look(%m) : (memref<2xindex>) -> ()
  }
  return
}
