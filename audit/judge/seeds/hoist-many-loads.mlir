// fires
func.func @test(%m: memref<4xi32>, %x: i32) -> i32 {
  %sum = affine.for %i = 0 to 2 iter_args(%a = %x) -> (i32) {
    %v0 = affine.load %m[0] : memref<4xi32>
    %v1 = affine.load %m[1] : memref<4xi32>
    %v2 = affine.load %m[2] : memref<4xi32>
    %v3 = affine.load %m[3] : memref<4xi32>
    %s0 = arith.addi %a, %v0 : i32
    %s1 = arith.addi %s0, %v1 : i32
    %s2 = arith.addi %s1, %v2 : i32
    %s3 = arith.addi %s2, %v3 : i32
    affine.yield %s3 : i32
  }
  return %sum : i32
}

// -----

// without: known-effects
func.func private @change(memref<4xi32>)
func.func @test(%m: memref<4xi32>, %x: i32) -> i32 {
  %sum = affine.for %i = 0 to 2 iter_args(%a = %x) -> (i32) {
    %v0 = affine.load %m[0] : memref<4xi32>
    %v1 = affine.load %m[1] : memref<4xi32>
    %v2 = affine.load %m[2] : memref<4xi32>
    %v3 = affine.load %m[3] : memref<4xi32>
    %s0 = arith.addi %a, %v0 : i32
    %s1 = arith.addi %s0, %v1 : i32
    %s2 = arith.addi %s1, %v2 : i32
    %s3 = arith.addi %s2, %v3 : i32
    func.call @change(%m) : (memref<4xi32>) -> ()
    affine.yield %s3 : i32
  }
  return %sum : i32
}

// -----

// without: not-written
func.func @test(%m: memref<1xi32>, %0: memref<1xi32>) {
  affine.for %i = 0 to 2 {
    %v0 = affine.load %m[0] : memref<1xi32>
    %v1 = affine.load %m[0] : memref<1xi32>
    %v2 = affine.load %m[0] : memref<1xi32>
    %v3 = affine.load %m[0] : memref<1xi32>
    %s1 = arith.addi %v0, %v1 : i32
    %s2 = arith.addi %s1, %v2 : i32
    %s3 = arith.addi %s2, %v3 : i32
    affine.store %s3, %0[0] : memref<1xi32>
  }
  return
}
