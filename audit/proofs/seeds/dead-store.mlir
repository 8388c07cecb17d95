// without: not-read
func.func private @opaque0(memref<1xf32>)
func.func @test(%m0: memref<1xf32>, %x0: f32) {
  %c0 = arith.constant 2.0 : f32
  affine.store %x0, %m0[0] : memref<1xf32>
  func.call @opaque0(%m0) : (memref<1xf32>) -> ()
  affine.store %c0, %m0[0] : memref<1xf32>
  return
}
