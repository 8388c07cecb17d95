// FIRES: my-carry-scalar
func.func @total(%n: index) -> index {
  %sum = memref.alloca() : memref<index>
  affine.store %n, %sum[] : memref<index>
  affine.for %i = 0 to %n {
    %old = affine.load %sum[] : memref<index>
    %new = arith.addi %old, %i : index
    affine.store %new, %sum[] : memref<index>
  }
  %total = affine.load %sum[] : memref<index>
  return %total : index
}

// -----

// FIRES: my-carry-in-cell
func.func @total(%out: memref<4xindex>, %init: index) {
  %sum = affine.for %k = 0 to 8 iter_args(%a = %init) -> (index) {
    %next = arith.addi %a, %k : index
    affine.yield %next : index
  }
  affine.store %sum, %out[0] : memref<4xindex>
  return
}

// -----

// OFFERED: my-carry-in-cell
func.func @total(%out: memref<4xindex>, %init: index) {
  %sum = affine.for %k = 0 to 8 iter_args(%a = %init) -> (index) {
    %next = arith.addi %a, %k : index
    affine.yield %next : index
  }
  affine.store %sum, %out[0] : memref<4xindex>
  return
}

// -----

// FIRES: my-split-at-store
func.func @pivot(%m: memref<8xi32>) {
  affine.for %i = 0 to 8 {
    %v = affine.load %m[3] : memref<8xi32>
    %twice = arith.addi %v, %v : i32
    affine.store %twice, %m[%i] : memref<8xi32>
  }
  return
}

// -----

// FIRES: my-guard-loop
func.func @spread(%m: memref<?xi32>, %n: index) {
  affine.for %i = 1 to %n {
    %v = affine.load %m[0] : memref<?xi32>
    affine.store %v, %m[%i] : memref<?xi32>
  }
  return
}

// -----

// FIRES: my-hoist-many-loads
func.func @test(%m0: memref<4xi32>, %m1: memref<4xi32>, %x0: i32, %x1: i32) -> i32 {
  %c0 = arith.constant 3 : i32
  affine.store %x0, %m0[2] : memref<4xi32>
  %r0 = affine.for %i0 = 0 to 2 iter_args(%a0 = %x1) -> (i32) {
    %v0 = affine.load %m0[0] : memref<4xi32>
    %v1 = arith.subi %v0, %a0 : i32
    %v2 = affine.load %m0[1] : memref<4xi32>
    %v3 = arith.subi %v2, %v1 : i32
    %v4 = affine.load %m0[2] : memref<4xi32>
    %v5 = arith.subi %v4, %v3 : i32
    %v6 = affine.load %m0[3] : memref<4xi32>
    %v7 = arith.muli %v5, %c0 : i32
    %v8 = arith.addi %v7, %v6 : i32
    affine.store %v8, %m1[%i0] : memref<4xi32>
    affine.yield %v8 : i32
  }
  return %r0 : i32
}

// -----

// FIRES: my-split-at-store
func.func @divide_by_pivot(%row: memref<8xi32>) {
  affine.for %j = 0 to 8 {
    %pivot = affine.load %row[3] : memref<8xi32>
    %x = affine.load %row[%j] : memref<8xi32>
    %y = arith.addi %x, %pivot : i32
    affine.store %y, %row[%j] : memref<8xi32>
  }
  return
}
