memref.global "private" @data : memref<1xi32> = dense<1>

func.func @test(%m: memref<1xi32>, %x: i32) {
  affine.for %i = 0 to 0 {
    affine.store %x, %m[0] : memref<1xi32>
  }
  return
}

func.func @main() {
  %m = memref.get_global @data : memref<1xi32>
  %a0 = arith.constant 9 : i32
  func.call @test(%m, %a0) : (memref<1xi32>, i32) -> ()
  affine.for %k = 0 to 1 {
    %cell = affine.load %m[%k] : memref<1xi32>
    vector.print %cell : i32
  }
  return
}
