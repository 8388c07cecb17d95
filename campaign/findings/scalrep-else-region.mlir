memref.global "private" @data : memref<1xi32> = dense<1>

func.func @test(%m: memref<1xi32>, %x: i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  affine.if affine_set<(d0) : (d0 == 0)>(%c1) {
  } else {
    affine.store %x, %m[%c0] : memref<1xi32>
    %y = affine.load %m[%c0] : memref<1xi32>
    affine.store %y, %m[%c0] : memref<1xi32>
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
