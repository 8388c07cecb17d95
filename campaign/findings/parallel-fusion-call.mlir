memref.global "private" @data : memref<2xi32> = dense<[1, 2]>

func.func private @show_first(%m: memref<2xi32>) {
  %first = affine.load %m[0] : memref<2xi32>
  vector.print %first : i32
  return
}

func.func @test(%m: memref<2xi32>, %x: i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  scf.parallel (%i) = (%c0) to (%c2) step (%c1) {
    func.call @show_first(%m) : (memref<2xi32>) -> ()
  }
  scf.parallel (%i) = (%c0) to (%c2) step (%c1) {
    memref.store %x, %m[%i] : memref<2xi32>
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
