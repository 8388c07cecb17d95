memref.global "private" @data : memref<4xi32> = dense<[1, 2, 3, 4]>

func.func @test(%m: memref<4xi32>) {
  affine.for %i = 0 to 4 {
    affine.for %j = 0 to 4 {
      %x = affine.load %m[%i] : memref<4xi32>
      %twice = arith.addi %x, %x : i32
      affine.store %twice, %m[%j] : memref<4xi32>
    }
  }
  return
}

func.func @main() {
  %m = memref.get_global @data : memref<4xi32>
  func.call @test(%m) : (memref<4xi32>) -> ()
  affine.for %k = 0 to 4 {
    %cell = affine.load %m[%k] : memref<4xi32>
    vector.print %cell : i32
  }
  return
}
