memref.global "private" @data : memref<2xi32> = dense<[1, 2]>

func.func private @say(%x: i32) {
  vector.print %x : i32
  return
}

func.func @test(%m: memref<2xi32>, %x: i32) {
  affine.for %i = 0 to 2 {
    func.call @say(%x) : (i32) -> ()
    affine.store %x, %m[%i] : memref<2xi32>
  }
  affine.for %j = 0 to 1 {
    %unused = affine.load %m[0] : memref<2xi32>
  }
  return
}

func.func @main() {
  %m = memref.get_global @data : memref<2xi32>
  %a0 = arith.constant 9 : i32
  func.call @test(%m, %a0) : (memref<2xi32>, i32) -> ()
  affine.for %k = 0 to 2 {
    %cell = affine.load %m[%k] : memref<2xi32>
    vector.print %cell : i32
  }
  return
}
