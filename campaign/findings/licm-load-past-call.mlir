memref.global "private" @data : memref<3xi32> = dense<0>

func.func private @bump(%m: memref<3xi32>) {
  %one = arith.constant 1 : i32
  %old = affine.load %m[0] : memref<3xi32>
  %new = arith.addi %old, %one : i32
  affine.store %new, %m[0] : memref<3xi32>
  return
}

func.func @test(%m: memref<3xi32>) -> i32 {
  %zero = arith.constant 0 : i32
  %total = affine.for %i = 0 to 3 iter_args(%sum = %zero) -> (i32) {
    func.call @bump(%m) : (memref<3xi32>) -> ()
    %x = affine.load %m[0] : memref<3xi32>
    %next = arith.addi %sum, %x : i32
    affine.yield %next : i32
  }
  return %total : i32
}

func.func @main() {
  %m = memref.get_global @data : memref<3xi32>
  %r = func.call @test(%m) : (memref<3xi32>) -> i32
  vector.print %r : i32
  return
}
