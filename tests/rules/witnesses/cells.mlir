// FLAGS: --rules carry-scalar --force carry-scalar
// GUARD: carry-scalar.no-other-access
func.func private @show(memref<index>)
func.func @progress() {
  %a = memref.alloca() : memref<index>
  affine.for %i = 0 to 2 {
    affine.store %i, %a[] : memref<index>
    func.call @show(%a) : (memref<index>) -> ()
  }
  return
}

// -----

// FLAGS: --rules carry-scalar --force carry-scalar
// GUARD: carry-scalar.declared-outside
func.func @local() {
  affine.for %i = 0 to 2 {
    %a = memref.alloca() : memref<index>
    affine.store %i, %a[] : memref<index>
  }
  return
}

// -----

// FLAGS: --rules carry-in-cell --force carry-in-cell
// GUARD: carry-in-cell.one-value
func.func @pair(%out: memref<4xindex>, %init: index) -> index {
  %sums:2 = affine.for %k = 0 to 3 iter_args(%a = %init, %b = %init) -> (index, index) {
    %next = arith.addi %a, %b : index
    affine.yield %next, %a : index, index
  }
  affine.store %sums#0, %out[0] : memref<4xindex>
  return %sums#1 : index
}

// -----

// FLAGS: --rules carry-in-cell --force carry-in-cell
// GUARD: carry-in-cell.same-cell
func.func @chosen(%out: memref<4xindex>, %init: index) {
  %sum = affine.for %k = 0 to 2 iter_args(%a = %init) -> (index) {
    %next = arith.addi %a, %k : index
    affine.yield %next : index
  }
  memref.store %sum, %out[%sum] : memref<4xindex>
  return
}

// -----

// FLAGS: --rules carry-in-cell --force carry-in-cell
// GUARD: carry-in-cell.known-effects
func.func private @show(memref<4xindex>)
func.func @early(%out: memref<4xindex>, %init: index) {
  %sum = affine.for %k = 0 to 2 iter_args(%a = %init) -> (index) {
    %next = arith.addi %a, %k : index
    affine.yield %next : index
  }
  func.call @show(%out) : (memref<4xindex>) -> ()
  affine.store %sum, %out[0] : memref<4xindex>
  return
}

// -----

// FLAGS: --rules carry-in-cell --force carry-in-cell
// GUARD: carry-in-cell.cell-unused
func.func @in_place(%m: memref<2xi32>, %init: i32) {
  %sum = affine.for %k = 0 to 2 iter_args(%a = %init) -> (i32) {
    %v = affine.load %m[%k] : memref<2xi32>
    %next = arith.addi %a, %v : i32
    affine.yield %next : i32
  }
  affine.store %sum, %m[0] : memref<2xi32>
  return
}

// -----

// FLAGS: --rules hoist-many-loads --force hoist-many-loads
// GUARD: hoist-many-loads.known-effects
func.func private @update(memref<4xi32>, i32)
func.func @updated(%m: memref<4xi32>) {
  affine.for %i = 0 to 2 {
    %a = affine.load %m[0] : memref<4xi32>
    %b = affine.load %m[1] : memref<4xi32>
    %c = affine.load %m[2] : memref<4xi32>
    %d = affine.load %m[3] : memref<4xi32>
    %ab = arith.addi %a, %b : i32
    %cd = arith.addi %c, %d : i32
    %sum = arith.addi %ab, %cd : i32
    func.call @update(%m, %sum) : (memref<4xi32>, i32) -> ()
  }
  return
}

// -----

// FLAGS: --rules hoist-many-loads --force hoist-many-loads
// GUARD: hoist-many-loads.loop-runs
func.func @maybe_empty(%m: memref<?xi32>, %out: memref<?xi32> {llvm.noalias}, %n: index) {
  affine.for %i = 0 to %n {
    %a = affine.load %m[0] : memref<?xi32>
    %b = affine.load %m[1] : memref<?xi32>
    %c = affine.load %m[2] : memref<?xi32>
    %d = affine.load %m[3] : memref<?xi32>
    %ab = arith.addi %a, %b : i32
    %cd = arith.addi %c, %d : i32
    %sum = arith.addi %ab, %cd : i32
    affine.store %sum, %out[%i] : memref<?xi32>
  }
  return
}

// -----

// FLAGS: --rules hoist-many-loads --force hoist-many-loads
// GUARD: hoist-many-loads.not-written
func.func @in_place(%m: memref<4xi32>) {
  affine.for %i = 0 to 2 {
    %a = affine.load %m[0] : memref<4xi32>
    %b = affine.load %m[1] : memref<4xi32>
    %c = affine.load %m[2] : memref<4xi32>
    %d = affine.load %m[3] : memref<4xi32>
    %ab = arith.addi %a, %b : i32
    %cd = arith.addi %c, %d : i32
    %sum = arith.addi %ab, %cd : i32
    affine.store %sum, %m[%i] : memref<4xi32>
  }
  return
}
