memref.global "private" @data : memref<4xi32> = dense<[1, 2, 3, 4]>

func.func @test(%m: memref<4xi32>, %x: i32) {
  affine.for %i = 0 to 1 {
    affine.store %x, %m[%i] : memref<4xi32>
  }
  return
}

func.func @main() {
  %m = memref.get_global @data : memref<4xi32>
  %a0 = arith.constant 9 : i32
  func.call @test(%m, %a0) : (memref<4xi32>, i32) -> ()
  affine.for %k = 0 to 4 {
    %cell = affine.load %m[%k] : memref<4xi32>
    vector.print %cell : i32
  }
  return
}
