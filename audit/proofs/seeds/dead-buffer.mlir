// without: never-read
func.func @test(%x0: i32, %0: memref<1xi32>) {
  %c1 = arith.constant 0 : index
  memref.store %x0, %0[%c1] : memref<1xi32>
  return
}
