// mlir-opt 22 miscompiles this under --affine-loop-fusion.
// `@emit0` should be called once, and is called twice.
func.func private @emit0(i32)
func.func @test(%m0: memref<1x2xi32>, %x0: i32) {
  %0 = arith.constant 0 : index
  affine.for %i0 = 0 to 1 {
    affine.for %i1 = 0 to 2 {
      affine.store %x0, %m0[%i0, %i1] : memref<1x2xi32>
    }
    func.call @emit0(%x0) : (i32) -> ()
  }
  affine.for %i2 = 0 to 1 {
    %v3 = affine.load %m0[%i2, %0] : memref<1x2xi32>
  }
  return
}
