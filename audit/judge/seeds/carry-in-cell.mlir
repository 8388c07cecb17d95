// fires
func.func @test(%m: memref<3xindex>, %x: index) {
  %sum = affine.for %k = 0 to 3 iter_args(%a = %x) -> (index) {
    %v = affine.load %m[1] : memref<3xindex>
    %next = arith.subi %v, %a : index
    affine.yield %next : index
  }
  affine.store %sum, %m[0] : memref<3xindex>
  return
}

// -----

// without: cell-unused
func.func @test(%m: memref<3xindex>, %x: index) {
  %sum = affine.for %k = 0 to 3 iter_args(%a = %x) -> (index) {
    %v = affine.load %m[%k] : memref<3xindex>
    %next = arith.subi %v, %a : index
    affine.yield %next : index
  }
  affine.store %sum, %m[0] : memref<3xindex>
  return
}

// -----

// without: known-effects
func.func private @look(memref<3xindex>) -> index
func.func @test(%m: memref<3xindex>, %x: index) {
  %sum = affine.for %k = 0 to 3 iter_args(%a = %x) -> (index) {
    %v = func.call @look(%m) : (memref<3xindex>) -> index
    %next = arith.subi %v, %a : index
    affine.yield %next : index
  }
  affine.store %sum, %m[0] : memref<3xindex>
  return
}

// -----

// without: same-cell
func.func @test(%m: memref<3xindex>, %x: index) {
  %sum = affine.for %k = 0 to 3 iter_args(%a = %x) -> (index) {
    %v = arith.addi %k, %x : index
    %next = arith.subi %v, %a : index
    affine.yield %next : index
  }
  %c1 = arith.constant 1 : index
  %at = arith.andi %sum, %c1 : index
  memref.store %sum, %m[%at] : memref<3xindex>
  return
}

// -----

// without: one-value
func.func @test(%out: memref<4xindex>, %init: index) -> index {
  %sums:2 = affine.for %k = 0 to 3 iter_args(%a = %init, %b = %init) -> (index, index) {
    %next = arith.addi %a, %b : index
    affine.yield %next, %a : index, index
  }
  affine.store %sums#0, %out[0] : memref<4xindex>
  return %sums#1 : index
}

// -----
// without: same-type
func.func @f(%in: memref<8xi32>, %x: i32) -> i8 {
  %out = memref.alloca() : memref<1xi8>
  %sum = affine.for %k = 0 to 8 iter_args(%a = %x) -> i32 {
    %v = affine.load %in[%k] : memref<8xi32>
    %b = arith.addi %a, %v : i32
    affine.yield %b : i32
  }
  %low = arith.trunci %sum : i32 to i8
  affine.store %low, %out[0] : memref<1xi8>
  %r = affine.load %out[0] : memref<1xi8>
  return %r : i8
}
