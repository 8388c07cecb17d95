// FLAGS: --rules forward-store
// GUARD: forward-store.not-overwritten
func.func @aliased(%a: memref<i32>, %b: memref<i32>, %x: i32, %y: i32) -> i32 {
  memref.store %x, %a[] : memref<i32>
  memref.store %y, %b[] : memref<i32>
  %v = memref.load %a[] : memref<i32>
  return %v : i32
}

// -----

// FLAGS: --rules repeated-load
// GUARD: repeated-load.not-overwritten
func.func @aliased(%a: memref<i32>, %b: memref<i32>, %x: i32) -> (i32, i32) {
  %old = memref.load %a[] : memref<i32>
  memref.store %x, %b[] : memref<i32>
  %new = memref.load %a[] : memref<i32>
  return %old, %new : i32, i32
}

// -----

// FLAGS: --rules dead-store
// GUARD: dead-store.not-read
func.func @aliased(%a: memref<i32>, %b: memref<i32>, %x: i32, %y: i32) -> i32 {
  memref.store %x, %a[] : memref<i32>
  %v = memref.load %b[] : memref<i32>
  memref.store %y, %a[] : memref<i32>
  return %v : i32
}

// -----

// FLAGS: --rules store-back
// GUARD: store-back.not-overwritten
func.func @restore(%a: memref<i32>, %b: memref<i32>, %x: i32) {
  %old = memref.load %a[] : memref<i32>
  memref.store %x, %b[] : memref<i32>
  memref.store %old, %a[] : memref<i32>
  return
}

// -----

// FLAGS: --rules dead-buffer
// GUARD: dead-buffer.never-read
func.func @set(%a: memref<i32>, %x: i32) {
  memref.store %x, %a[] : memref<i32>
  return
}

// -----

// FLAGS: --rules dead-copy
// GUARD: dead-copy.never-read
func.func @copy(%a: memref<i32>, %b: memref<i32>) {
  memref.copy %a, %b : memref<i32> to memref<i32>
  return
}

// -----

// FLAGS: --rules hoist-load --force hoist-load --assume-noalias
// GUARD: hoist-load.same-cell
func.func @moving(%a: memref<2xi32>, %b: memref<2xi32>) {
  affine.for %i = 0 to 2 {
    %v = affine.load %a[%i] : memref<2xi32>
    affine.store %v, %b[%i] : memref<2xi32>
  }
  return
}

// -----

// FLAGS: --rules hoist-load --force hoist-load --assume-noalias
// GUARD: hoist-load.loop-runs
func.func @maybe_empty(%a: memref<?xi32>, %b: memref<?xi32>, %n: index) {
  affine.for %i = 0 to %n {
    %v = affine.load %a[0] : memref<?xi32>
    affine.store %v, %b[%i] : memref<?xi32>
  }
  return
}

// -----

// FLAGS: --rules hoist-load --force hoist-load
// GUARD: hoist-load.not-written
func.func @doubling(%a: memref<i32>) {
  affine.for %i = 0 to 2 {
    %v = affine.load %a[] : memref<i32>
    %twice = arith.addi %v, %v : i32
    affine.store %twice, %a[] : memref<i32>
  }
  return
}

// -----

// FLAGS: --rules carry-cell --force carry-cell
// GUARD: carry-cell.same-cell
func.func @moving(%a: memref<2xi32>, %x: i32) {
  affine.for %i = 0 to 2 {
    affine.store %x, %a[%i] : memref<2xi32>
  }
  return
}

// -----

// FLAGS: --rules carry-cell --force carry-cell
// GUARD: carry-cell.loop-runs
func.func @maybe_empty(%a: memref<?xindex>, %n: index) {
  affine.for %i = 0 to %n {
    affine.store %i, %a[0] : memref<?xindex>
  }
  return
}

// -----

// FLAGS: --rules carry-cell --force carry-cell
// GUARD: carry-cell.no-other-access
func.func private @show(memref<index>)
func.func @progress(%a: memref<index>) {
  affine.for %i = 0 to 2 {
    affine.store %i, %a[] : memref<index>
    func.call @show(%a) : (memref<index>) -> ()
  }
  return
}
