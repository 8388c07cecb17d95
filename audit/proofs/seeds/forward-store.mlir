// without: not-overwritten
func.func @test(%x0: f32, %x1: f32, %0: memref<1xf32>) -> f32 {
  %c0 = arith.constant 0 : index
  memref.store %x0, %0[%c0] : memref<1xf32>
  memref.store %x1, %0[%c0] : memref<1xf32>
  %v1 = memref.load %0[%c0] : memref<1xf32>
  return %v1 : f32
}
