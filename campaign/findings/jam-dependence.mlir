memref.global "private" @data : memref<2xi32> = dense<[5, 7]>

func.func @test(%m: memref<2xi32>, %x: i32) {
  affine.for %i = 0 to 2 {
    affine.store %x, %m[%i] : memref<2xi32>
    affine.for %j = 0 to 2 {
      %old = affine.load %m[%j] : memref<2xi32>
      %new = arith.addi %old, %old : i32
      affine.store %new, %m[%j] : memref<2xi32>
    }
  }
  return
}

func.func @main() {
  %m = memref.get_global @data : memref<2xi32>
  %x = arith.constant 1 : i32
  func.call @test(%m, %x) : (memref<2xi32>, i32) -> ()
  affine.for %k = 0 to 2 {
    %cell = affine.load %m[%k] : memref<2xi32>
    vector.print %cell : i32
  }
  return
}
