// without: known-effects
func.func private @emit0(i32)
func.func @test(%m0: memref<2x1xi32>, %x0: i32) {
  %0 = arith.constant 0 : index
  affine.for %i0 = 0 to 2 {
    affine.store %x0, %m0[%i0, %0] : memref<2x1xi32>
    func.call @emit0(%x0) : (i32) -> ()
  }
  return
}

// -----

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
