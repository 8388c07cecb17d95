// without: never-read
func.func @test(%m0: memref<1xi64>, %0: memref<1xi64>) {
  memref.copy %m0, %0 : memref<1xi64> to memref<1xi64>
  return
}
